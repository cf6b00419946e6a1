/** Generated data, on which the best possible result is known. */
@NullMarked
package io.ps4j.examples.synthetic;

import org.jspecify.annotations.NullMarked;
