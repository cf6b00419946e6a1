package io.ps4j.client.internal.security;

import io.ps4j.client.Security;
import io.ps4j.client.Security.Role;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a {@link Security} holds. Only a fresh copy is ever changed. */
public final class SecuritySettings {
  /** A certificate chain and its key. */
  public record Identity(Path chain, Path key) {}

  private static volatile @Nullable Function<Security, SecuritySettings> reader;

  public @Nullable Identity identity;
  public @Nullable Path authorities;
  public @Nullable Boolean mutualTls;
  public @Nullable TokenSource token;
  public final Map<Role, TokenSource> accepted = new EnumMap<>(Role.class);

  /** Lets the server's module see inside a {@link Security}, which has no public getters. */
  public static void readWith(Function<Security, SecuritySettings> getter) {
    reader = getter;
  }

  public static SecuritySettings of(Security security) {
    return Objects.requireNonNull(reader).apply(Objects.requireNonNull(security, "security"));
  }

  public static SecuritySettings from(Map<String, String> variables) {
    Function<String, Optional<String>> read =
        name -> Optional.ofNullable(variables.get(name)).filter(value -> !value.isBlank());
    var settings = new SecuritySettings();
    Optional<Path> chain = read.apply("PS4J_TLS_CERT").map(Path::of);
    Optional<Path> key = read.apply("PS4J_TLS_KEY").map(Path::of);
    if (chain.isPresent() != key.isPresent()) {
      throw new IllegalArgumentException(
          "a certificate and its key go together: give both --tls-cert and --tls-key"
              + " (PS4J_TLS_CERT and PS4J_TLS_KEY)");
    }
    chain.ifPresent(file -> settings.identity = new Identity(file, key.orElseThrow()));
    settings.authorities = read.apply("PS4J_TLS_CA").map(Path::of).orElse(null);
    settings.mutualTls = read.apply("PS4J_MUTUAL_TLS").map(SecuritySettings::isTrue).orElse(null);
    settings.token = tokenIn(read, "PS4J_TOKEN").orElse(null);
    for (Role role : Role.values()) {
      tokenIn(read, "PS4J_" + role.name() + "_TOKEN")
          .ifPresent(source -> settings.accepted.put(role, source));
    }
    return settings;
  }

  public SecuritySettings copy() {
    return overriddenBy(this);
  }

  /** What {@code later} leaves unset stays as it is here. */
  public SecuritySettings overriddenBy(SecuritySettings later) {
    var both = new SecuritySettings();
    both.identity = later.identity != null ? later.identity : identity;
    both.authorities = later.authorities != null ? later.authorities : authorities;
    both.mutualTls = later.mutualTls != null ? later.mutualTls : mutualTls;
    both.token = later.token != null ? later.token : token;
    both.accepted.putAll(accepted);
    both.accepted.putAll(later.accepted);
    return both;
  }

  boolean usesTls() {
    return identity != null || authorities != null;
  }

  boolean isMutual() {
    return mutualTls != null && mutualTls;
  }

  @Override
  public String toString() {
    return "certificate=%s, authorities=%s, mutualTls=%s, token=%s, accepted=%s"
        .formatted(
            identity == null ? null : identity.chain, authorities, isMutual(), token, accepted);
  }

  private static Optional<TokenSource> tokenIn(
      Function<String, Optional<String>> read, String name) {
    return read.apply(name + "_FILE")
        .map(file -> TokenSource.in(Path.of(file)))
        .or(() -> read.apply(name).map(value -> TokenSource.of(name, value)));
  }

  private static boolean isTrue(String value) {
    if (!value.strip().matches("(?i)true|false")) {
      throw new IllegalArgumentException("PS4J_MUTUAL_TLS must be true or false, got " + value);
    }
    return Boolean.parseBoolean(value.strip());
  }
}
