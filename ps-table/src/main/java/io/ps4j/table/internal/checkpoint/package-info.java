/** The checkpoint format, which {@code docs/checkpoint-format.md} describes. */
@NullMarked
package io.ps4j.table.internal.checkpoint;

import org.jspecify.annotations.NullMarked;
