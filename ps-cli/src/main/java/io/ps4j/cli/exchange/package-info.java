/** The {@code ps4j export} and {@code ps4j import} commands, and their file formats. */
@NullMarked
package io.ps4j.cli.exchange;

import org.jspecify.annotations.NullMarked;
