/** The client that training code embeds. Start at {@link io.ps4j.client.PsClient}. */
@NullMarked
package io.ps4j.client;

import org.jspecify.annotations.NullMarked;
