/** Services, command handlers and shards. Not API: anything here may change. */
@NullMarked
package io.ps4j.server.internal;

import org.jspecify.annotations.NullMarked;
