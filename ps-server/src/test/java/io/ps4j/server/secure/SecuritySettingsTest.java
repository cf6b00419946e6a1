package io.ps4j.server.secure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.ps4j.client.Security;
import io.ps4j.client.Security.Role;
import io.ps4j.client.internal.security.Guard;
import io.ps4j.client.internal.security.SecuritySettings;
import io.ps4j.server.PsServer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecuritySettingsTest {
  @TempDir Path directory;
  private Pki pki;

  @BeforeEach
  void makeCertificates() throws Exception {
    pki = new Pki(directory, "ours");
  }

  @Test
  void listeningBeyondLoopbackNeedsEncryptionAndAuthentication() {
    everywhere(pki.server()).check();
    everywhere(pki.holder("server").withMutualTls(true)).check();
    everywhere(pki.tokens()).insecure(true).check();

    for (Security half : new Security[] {Security.none(), pki.tokens(), pki.holder("server")}) {
      assertThatIllegalArgumentException()
          .isThrownBy(everywhere(half)::check)
          .withMessageContainingAll("--tls-cert", "--insecure");
    }
  }

  @Test
  void aCheckFindsFilesThatCannotBeUsed() throws Exception {
    String chain = pki.read("server.pem");
    Path key = pki.file("server.key");
    Path certificate = pki.file("server.pem");
    Instant past = Instant.now().minus(Duration.ofDays(2));
    Security good = pki.server();

    assertFlaw(good.withAuthorities(pki.file("none.pem")), "none.pem: no such file");
    assertFlaw(good.withAuthorities(key), "holds no certificate");
    assertFlaw(good.withCertificate(certificate, certificate), "holds no private key");
    assertFlaw(good.withCertificate(certificate, pki.file("client.key")), "is not the key");
    Path cut = pki.write("cut.pem", chain + chain.substring(0, 100));
    assertFlaw(good.withCertificate(cut, key), "cut short");
    Path older = pki.write("older.key", pki.read("server.key").replace("PRIVATE", "EC PRIVATE"));
    assertFlaw(good.withCertificate(certificate, older), "openssl pkcs8");
    assertFlaw(
        pki.issue("expired", one -> one.notBefore(past).notAfter(past.plusSeconds(60))),
        "valid only from");
    assertFlaw(good.withAcceptedTokenFile(Role.READ, pki.write("empty", "\n")), "holds no token");
    assertFlaw(good.withAcceptedTokenFile(Role.READ, pki.write("short", "secret-")), "line 1 of");
    assertFlaw(good.withAcceptedToken(Role.READ, Pki.token(Role.ADMIN)), "in common");
  }

  @Test
  void aCheckFindsSettingsThatWouldGuardNothing() {
    assertFlaw(pki.trusting(), "--tls-cert");
    assertFlaw(Security.none().withMutualTls(true), "--tls-ca");
    assertFlaw(Security.none().withToken(Pki.WRONG_TOKEN), "--admin-token-file");
    assertFlaw(Security.none().withAcceptedToken(Role.READ, Pki.WRONG_TOKEN), "the admin role");
  }

  @Test
  void variablesGiveTokensOrTheirFilesAndNoTextShowsOne() {
    Security security =
        Security.fromEnvironment(
            Map.of(
                "PS4J_ADMIN_TOKEN",
                Pki.token(Role.ADMIN),
                "PS4J_READ_TOKEN",
                Pki.WRONG_TOKEN,
                "PS4J_READ_TOKEN_FILE",
                pki.file("read.token").toString(),
                "PS4J_TLS_CA",
                ""));
    Guard guard = Guard.ofServer(SecuritySettings.of(security));

    assertThat(guard.grant(Pki.token(Role.ADMIN)).role()).isEqualTo(Role.ADMIN);
    assertThat(guard.grant(Pki.token(Role.READ)).role()).isEqualTo(Role.READ);
    assertThat(guard.mayRead(null, Pki.WRONG_TOKEN)).isFalse();
    assertThat(guard.mayRead(null, "")).isFalse();
    assertThat(security.withToken(Pki.WRONG_TOKEN).toString())
        .contains("read.token")
        .doesNotContain("secret-");
    Map.of("PS4J_TOKEN", "secret-", "PS4J_MUTUAL_TLS", "yes", "PS4J_TLS_KEY", "alone.key")
        .forEach(
            (name, value) ->
                assertThatIllegalArgumentException()
                    .isThrownBy(() -> Security.fromEnvironment(Map.of(name, value)))
                    .withMessageContaining(name)
                    .withMessageNotContaining("secret-"));
  }

  /** Only checked, and never started. */
  private static PsServer.Builder everywhere(Security security) {
    return PsServer.builder().listen("0.0.0.0:7070").security(security);
  }

  private static void assertFlaw(Security security, String advice) {
    assertThatIllegalArgumentException()
        .isThrownBy(PsServer.builder().security(security)::check)
        .withMessageContaining(advice)
        .withMessageNotContaining("secret-for");
  }
}
