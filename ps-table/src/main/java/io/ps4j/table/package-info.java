/** What a table is: its shape, its initial values and its optimizer. */
@NullMarked
package io.ps4j.table;

import org.jspecify.annotations.NullMarked;
