package io.ps4j.client.internal.security;

import io.ps4j.client.Security.Role;
import org.jspecify.annotations.Nullable;

/**
 * What one caller may do. It follows the accepted tokens, so taking one away ends its use on open
 * connections too. One thread uses it at a time.
 */
public final class Grant {
  private static final byte[] NO_TOKEN = {};

  private final @Nullable Reloading<AcceptedTokens> tokens;
  private final byte[] digest;
  private @Nullable AcceptedTokens checkedAgainst;
  private @Nullable Role role;

  /** Where there are no {@code tokens}, everyone is an admin. */
  Grant(@Nullable Reloading<AcceptedTokens> tokens, String token) {
    this.tokens = tokens;
    digest = tokens == null || token.isEmpty() ? NO_TOKEN : AcceptedTokens.digest(token);
  }

  /** Null if it may do nothing. */
  @SuppressWarnings("ReferenceEquality") // a reload makes a new object
  public @Nullable Role role() {
    if (tokens == null) {
      return Role.ADMIN;
    }
    AcceptedTokens now = tokens.get();
    if (now != checkedAgainst) {
      checkedAgainst = now;
      role = now.roleOf(digest);
    }
    return role;
  }

  /** What to tell a caller that has no role. */
  public String whyNoRole() {
    return digest.length == 0
        ? "it needs a token; pass --token-file or set PS4J_TOKEN (in Java, Security.withTokenFile;"
            + " from a stub, the metadata 'authorization: Bearer TOKEN')"
        : "it does not accept this token; use one from its token files";
  }

  /** What to tell a caller whose role is too low. */
  public static String whyDenied(String what, Role needed, Role held) {
    return "%s needs a token with the %s role, and this one has the %s role"
        .formatted(what, needed, held);
  }
}
