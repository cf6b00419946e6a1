/** {@code ps4j bench}: the public client API against a server, beside a bare socket. */
@NullMarked
package io.ps4j.cli.bench;

import org.jspecify.annotations.NullMarked;
