/**
 * TLS and tokens, for clients, servers and messengers. A caller shows its {@link
 * io.ps4j.client.internal.security.Credentials}, and a listener's {@link
 * io.ps4j.client.internal.security.Guard} gives it a {@link
 * io.ps4j.client.internal.security.Grant}. It knows nothing of calls or tables. Not API: anything
 * here may change.
 */
@NullMarked
package io.ps4j.client.internal.security;

import org.jspecify.annotations.NullMarked;
