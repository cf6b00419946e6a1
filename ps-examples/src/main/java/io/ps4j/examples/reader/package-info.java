/** Turns data files into examples. Start at {@link io.ps4j.examples.reader.DataFiles}. */
@NullMarked
package io.ps4j.examples.reader;

import org.jspecify.annotations.NullMarked;
