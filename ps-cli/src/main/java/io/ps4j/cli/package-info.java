/** The {@code ps4j} command. */
@NullMarked
package io.ps4j.cli;

import org.jspecify.annotations.NullMarked;
