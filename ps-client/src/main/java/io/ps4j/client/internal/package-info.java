/** How calls are split, sent and retried. Not API: anything here may change. */
@NullMarked
package io.ps4j.client.internal;

import org.jspecify.annotations.NullMarked;
