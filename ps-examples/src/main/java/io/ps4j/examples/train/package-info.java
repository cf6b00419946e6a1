/** Splits, shuffles, trains and tests. Start at {@link io.ps4j.examples.train.Trainer}. */
@NullMarked
package io.ps4j.examples.train;

import org.jspecify.annotations.NullMarked;
