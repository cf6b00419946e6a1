package io.ps4j.client.internal.security;

import io.ps4j.client.Security.Role;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The tokens that a listener takes, at one moment. It compares digests, and always all of them, so
 * the time tells nothing of a token's bytes, its length or its place.
 */
final class AcceptedTokens {
  private final List<byte[]> digests = new ArrayList<>();
  private final List<Role> roles = new ArrayList<>();

  private AcceptedTokens() {}

  static Reloading<AcceptedTokens> from(Map<Role, TokenSource> sources) {
    List<Path> files =
        sources.values().stream().flatMap(source -> source.files().stream()).toList();
    return new Reloading<>(
        "the accepted tokens",
        files,
        texts -> {
          var accepted = new AcceptedTokens();
          sources.forEach(
              (role, source) -> source.tokens(texts).forEach(token -> accepted.add(role, token)));
          return accepted;
        });
  }

  static byte[] digest(String token) {
    try {
      return MessageDigest.getInstance("SHA-256").digest(token.getBytes(StandardCharsets.UTF_8));
    } catch (NoSuchAlgorithmException impossible) {
      throw new AssertionError(impossible);
    }
  }

  @Nullable Role roleOf(byte[] digest) {
    Role role = null;
    for (int i = 0; i < digests.size(); i++) {
      if (MessageDigest.isEqual(digests.get(i), digest)) {
        role = roles.get(i);
      }
    }
    return role;
  }

  private void add(Role role, String token) {
    byte[] digest = digest(token);
    Role other = roleOf(digest);
    if (other != null && other != role) {
      throw new IllegalArgumentException(
          "the %s and %s roles have a token in common; give each its own".formatted(other, role));
    }
    digests.add(digest);
    roles.add(role);
  }
}
