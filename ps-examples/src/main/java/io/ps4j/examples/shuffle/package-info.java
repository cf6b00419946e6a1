/** A global shuffle of training examples, through messages between the workers. */
@NullMarked
package io.ps4j.examples.shuffle;

import org.jspecify.annotations.NullMarked;
