/**
 * Servers to embed: one with {@link io.ps4j.server.PsServer}, or several for a test with {@link
 * io.ps4j.server.LocalCluster}.
 */
@NullMarked
package io.ps4j.server;

import org.jspecify.annotations.NullMarked;
