/** The {@code ps4j train} command. */
@NullMarked
package io.ps4j.cli.train;

import org.jspecify.annotations.NullMarked;
