package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadmeIT {
  private static final Path README = Ps4jProcess.PROJECT.resolve("README.md");

  @Test
  void theJavaExampleCompilesAndPrintsWhatItsCommentSays(@TempDir Path folder) throws IOException {
    String source = firstGroup("(?s)```java\\R(.*?)```", Files.readString(README));
    Path file = Files.writeString(folder.resolve("Example.java"), source);

    try (Ps4jProcess example = Ps4jProcess.startJava(Map.of(), file.toString())) {
      var result = example.awaitExit();

      assertThat(result.exitCode()).as(result.err()).isZero();
      assertThat(result.out().strip()).isEqualTo(firstGroup("println.*// (.*)", source));
    }
  }

  @Test
  void linksInTheDocsLeadToFiles() throws IOException {
    List<Path> pages;
    try (Stream<Path> docs = Files.list(Ps4jProcess.PROJECT.resolve("docs"))) {
      pages =
          Stream.concat(Stream.of(README), docs.filter(page -> page.toString().endsWith(".md")))
              .toList();
    }
    for (Path page : pages) {
      Pattern.compile("]\\(([^):#]+)[)#]")
          .matcher(Files.readString(page))
          .results()
          .forEach(link -> assertThat(page.resolveSibling(link.group(1))).as("" + page).exists());
    }
  }

  private static String firstGroup(String pattern, String text) {
    Matcher matcher = Pattern.compile(pattern).matcher(text);
    assertThat(matcher.find()).as(pattern).isTrue();
    return matcher.group(1);
  }
}
