package io.ps4j.client.internal.security;

import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The text of a PEM file. Unlike Netty's reader it refuses a file that is cut short, and a key that
 * is not its certificate's: both happen while files are being replaced. Every flaw is an {@link
 * IllegalArgumentException} that quotes nothing of the text.
 */
final class Pem {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----", Pattern.DOTALL);

  private final Path file;
  private final String text;

  Pem(Path file, String text) {
    this.file = file;
    this.text = text;
    if (BLOCK.matcher(text).replaceAll("").contains("-----")) {
      throw flaw("is cut short: a BEGIN line has no END line");
    }
  }

  /** At least one. */
  List<X509Certificate> certificates() {
    List<X509Certificate> certificates = new ArrayList<>();
    try {
      CertificateFactory factory = CertificateFactory.getInstance("X.509");
      for (byte[] block : blocks("CERTIFICATE")) {
        certificates.add(
            (X509Certificate) factory.generateCertificate(new ByteArrayInputStream(block)));
      }
    } catch (CertificateException damaged) {
      throw flaw("holds a damaged certificate");
    }
    if (certificates.isEmpty()) {
      throw flaw("holds no certificate in PEM form");
    }
    return certificates;
  }

  /** The same, of which the first is valid now. */
  List<X509Certificate> chain() {
    List<X509Certificate> chain = certificates();
    X509Certificate own = chain.get(0);
    try {
      own.checkValidity();
    } catch (CertificateException outOfDate) {
      throw flaw(
          "holds a certificate that is valid only from %s to %s"
              .formatted(own.getNotBefore().toInstant(), own.getNotAfter().toInstant()));
    }
    return chain;
  }

  /** The key of the certificate, which is from {@code chainFile}. */
  PrivateKey keyOf(X509Certificate certificate, Path chainFile) {
    List<byte[]> keys = blocks("PRIVATE KEY");
    if (keys.isEmpty()) {
      throw flaw(
          text.contains("PRIVATE KEY")
              ? "must be in PKCS #8 with no password; convert it with: openssl pkcs8 -topk8 -nocrypt"
              : "holds no private key in PEM form");
    }
    PublicKey open = certificate.getPublicKey();
    String algorithm =
        switch (open.getAlgorithm()) {
          case "RSA" -> "SHA256withRSA";
          case "EC" -> "SHA256withECDSA";
          default -> throw flaw("must hold an RSA or EC key, and its certificate is for neither");
        };
    try {
      PrivateKey key =
          KeyFactory.getInstance(open.getAlgorithm())
              .generatePrivate(new PKCS8EncodedKeySpec(keys.get(0)));
      Signature signature = Signature.getInstance(algorithm);
      signature.initSign(key);
      byte[] signed = signature.sign();
      signature.initVerify(open);
      if (signature.verify(signed)) {
        return key;
      }
    } catch (GeneralSecurityException ofAnotherKind) {
      // It is no more the certificate's key than one that signs differently.
    }
    throw flaw("is not the key of the first certificate in " + chainFile);
  }

  private List<byte[]> blocks(String label) {
    List<byte[]> blocks = new ArrayList<>();
    for (Matcher block = BLOCK.matcher(text); block.find(); ) {
      if (block.group(1).equals(label)) {
        try {
          blocks.add(Base64.getDecoder().decode(block.group(2).replaceAll("\\s", "")));
        } catch (IllegalArgumentException notBase64) {
          throw flaw("is damaged: a block is not in Base64");
        }
      }
    }
    return blocks;
  }

  private IllegalArgumentException flaw(String what) {
    return new IllegalArgumentException(file + " " + what);
  }
}
