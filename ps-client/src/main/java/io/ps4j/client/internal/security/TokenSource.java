package io.ps4j.client.internal.security;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A token, or the file that holds some. No text that it makes shows one. */
public final class TokenSource {
  private static final Pattern FORM = Pattern.compile("[!-~]{16,1024}");

  private final @Nullable Path file;
  private final List<String> given;

  private TokenSource(@Nullable Path file, List<String> given) {
    this.file = file;
    this.given = given;
  }

  /** {@code name} is for the error. */
  public static TokenSource of(String name, String token) {
    return new TokenSource(null, List.of(checked(name, token)));
  }

  public static TokenSource in(Path file) {
    return new TokenSource(Objects.requireNonNull(file, "file"), List.of());
  }

  List<Path> files() {
    return file == null ? List.of() : List.of(file);
  }

  /** At least one. {@code texts} has what its {@link #files} hold. */
  List<String> tokens(Map<Path, String> texts) {
    if (file == null) {
      return given;
    }
    List<String> lines = Objects.requireNonNull(texts.get(file)).lines().toList();
    List<String> tokens = new ArrayList<>();
    for (int i = 0; i < lines.size(); i++) {
      if (!lines.get(i).isBlank()) {
        tokens.add(checked("line " + (i + 1) + " of " + file, lines.get(i)));
      }
    }
    if (tokens.isEmpty()) {
      throw new IllegalArgumentException(file + " holds no token");
    }
    return tokens;
  }

  @Override
  public String toString() {
    return file == null ? "(hidden)" : file.toString();
  }

  private static String checked(String name, String text) {
    String token = text.strip();
    if (!FORM.matcher(token).matches()) {
      throw new IllegalArgumentException(
          name
              + " must be 16 to 1024 ASCII characters with no space; make a token with: openssl"
              + " rand -hex 32");
    }
    return token;
  }
}
