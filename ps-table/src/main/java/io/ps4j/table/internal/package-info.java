/** Row storage and optimizer kernels. Not API: anything here may change. */
@NullMarked
package io.ps4j.table.internal;

import org.jspecify.annotations.NullMarked;
