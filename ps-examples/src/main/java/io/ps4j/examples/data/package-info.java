/** Training examples, whether they come from a file or a generator. */
@NullMarked
package io.ps4j.examples.data;

import org.jspecify.annotations.NullMarked;
