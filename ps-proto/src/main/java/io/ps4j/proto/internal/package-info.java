/** Routing and codecs that the client and the server share. Not API: anything here may change. */
@NullMarked
package io.ps4j.proto.internal;

import org.jspecify.annotations.NullMarked;
