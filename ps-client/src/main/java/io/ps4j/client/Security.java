package io.ps4j.client;

import io.ps4j.client.internal.security.SecuritySettings;
import io.ps4j.client.internal.security.TokenSource;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * The certificates and tokens of a client or a server. Immutable.
 *
 * <pre>{@code
 * Security server = Security.none()
 *     .withCertificate(Path.of("server.pem"), Path.of("server.key"))
 *     .withAuthorities(Path.of("ca.pem"))
 *     .withAcceptedTokenFile(Role.TRAIN, Path.of("train.token"))
 *     .withAcceptedTokenFile(Role.ADMIN, Path.of("admin.token"));
 * Security client = Security.none()
 *     .withAuthorities(Path.of("ca.pem"))
 *     .withTokenFile(Path.of("train.token"));
 * }</pre>
 *
 * <p>A certificate or authorities turn TLS on, and host names are then verified. Files are read
 * when the client or server starts, and again when they are needed, at most once a second. A
 * replacement that cannot be used is logged, and what was read before stays in force.
 *
 * <p>A token is 16 to 1,024 ASCII letters, digits or punctuation marks. A file has one on each
 * line.
 */
public final class Security {
  /** What a token allows. Each role includes those before it. */
  public enum Role {
    /** Lookups, dense pulls, scans and statistics. */
    READ,
    /** Also whatever a worker does: making tables and rows, pushes, barriers and messages. */
    TRAIN,
    /** Also stop, clear, drop, save, load, drain and profile, and all that servers send. */
    ADMIN;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private static final Security NONE = new Security(new SecuritySettings());

  static {
    SecuritySettings.readWith(security -> security.settings);
  }

  private final SecuritySettings settings;

  private Security(SecuritySettings settings) {
    this.settings = settings;
  }

  /** No TLS and no tokens. */
  public static Security none() {
    return NONE;
  }

  /** What this process's variables say. See {@link #fromEnvironment(Map)}. */
  public static Security fromEnvironment() {
    return fromEnvironment(System.getenv());
  }

  /**
   * Reads the files' names from {@code PS4J_TLS_CERT}, {@code PS4J_TLS_KEY} and {@code
   * PS4J_TLS_CA}, true or false from {@code PS4J_MUTUAL_TLS}, a client's token from {@code
   * PS4J_TOKEN}, and those that a server accepts from {@code PS4J_READ_TOKEN}, {@code
   * PS4J_TRAIN_TOKEN} and {@code PS4J_ADMIN_TOKEN}. With {@code _FILE} added, each of the last four
   * names a file, which is then used instead. An empty variable counts as unset.
   *
   * @throws IllegalArgumentException naming a variable that is wrong
   */
  public static Security fromEnvironment(Map<String, String> variables) {
    return new Security(SecuritySettings.from(variables));
  }

  /**
   * Sets what this side shows to the other. A server needs it for TLS, and so does a worker's
   * messenger. Any other client needs it only for mutual TLS.
   *
   * @param chain a PEM file with the certificate, and then any intermediate ones
   * @param key a PEM file with its key, in PKCS #8 and without a password
   */
  public Security withCertificate(Path chain, Path key) {
    var identity =
        new SecuritySettings.Identity(
            Objects.requireNonNull(chain, "chain"), Objects.requireNonNull(key, "key"));
    return with(copy -> copy.identity = identity);
  }

  /**
   * Trusts the certificates that those in this PEM file have signed, and no others. The default is
   * the JVM's trust store.
   */
  public Security withAuthorities(Path file) {
    return with(copy -> copy.authorities = Objects.requireNonNull(file, "file"));
  }

  /**
   * Has a server or a messenger refuse callers that show no certificate from its {@linkplain
   * #withAuthorities authorities}. Without tokens, every caller that shows one is an admin.
   */
  public Security withMutualTls(boolean required) {
    return with(copy -> copy.mutualTls = required);
  }

  /** Sets the token that a client sends. Its messenger accepts the same. */
  public Security withToken(String token) {
    return with(copy -> copy.token = TokenSource.of("the token", token));
  }

  /** Has a client send this file's first token. Its messenger accepts them all. */
  public Security withTokenFile(Path file) {
    return with(copy -> copy.token = TokenSource.in(file));
  }

  /**
   * Has a server give this role to callers with this token, in place of any earlier one for the
   * role. A server with tokens refuses all others, and needs one for {@link Role#ADMIN}, which it
   * sends to the other servers.
   */
  public Security withAcceptedToken(Role role, String token) {
    return with(copy -> copy.accepted.put(role, TokenSource.of("the " + role + " token", token)));
  }

  /** As {@link #withAcceptedToken}, for all tokens in the file. A server sends the first. */
  public Security withAcceptedTokenFile(Role role, Path file) {
    return with(copy -> copy.accepted.put(role, TokenSource.in(file)));
  }

  /** Names the files, and shows no token. */
  @Override
  public String toString() {
    return "Security[" + settings + "]";
  }

  private Security with(Consumer<SecuritySettings> change) {
    SecuritySettings copy = settings.copy();
    change.accept(copy);
    return new Security(copy);
  }
}
