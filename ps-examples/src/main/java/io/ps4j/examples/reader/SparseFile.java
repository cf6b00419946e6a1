package io.ps4j.examples.reader;

import io.ps4j.examples.reader.ReadOptions.Format;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.StringTokenizer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A file in LIBSVM's or libffm's syntax: a label, then the features that are not zero. */
record SparseFile(TextFile file, Format format) {
  private static final String BLANKS = " \t\u00a0";
  private static final Pattern LABEL = Pattern.compile("[-+−]?[\\d.]+|[^\\d,;:][^,;:]*");
  private static final Pattern LIBSVM_FEATURE = Pattern.compile("(?i)(qid|\\d+):[^:;]+");
  private static final Pattern LIBFFM_FEATURE = Pattern.compile("\\d+:\\d+:[^:;]+");

  /** LIBSVM has no fields, so its features are dealt into this many. */
  private static final int LIBSVM_FIELDS = 16;

  /** Receives the parts of each line in turn. */
  interface Visitor {
    void feature(int field, long index, double value);

    void endOfLine(long line, String label);
  }

  /** Returns the syntax that most of the first lines follow, or null if it is neither. */
  static @Nullable Format detect(TextFile file) {
    List<List<String>> lines =
        file.head().stream().map(SparseFile::words).filter(words -> words.size() > 1).toList();
    long libsvm = lines.stream().filter(words -> follows(words, LIBSVM_FEATURE)).count();
    long libffm = lines.stream().filter(words -> follows(words, LIBFFM_FEATURE)).count();
    if (lines.isEmpty() || 2 * (libsvm + libffm) < lines.size()) {
      return null;
    }
    return libffm > libsvm ? Format.LIBFFM : Format.LIBSVM;
  }

  /** Parses every line, apart from titles, comments and blank lines. */
  void visit(Visitor visitor) {
    boolean[] started = {false};
    file.forEachLine(
        (text, line) -> {
          List<String> words = words(text);
          if (words.isEmpty() || (!started[0] && isTitle(words))) {
            return;
          }
          started[0] = true;
          String label = words.get(0);
          if (label.indexOf(':') >= 0) {
            throw file.error(line, "the line starts with " + Cells.quote(label) + ", not a label");
          }
          Labels.checkPresent(file, line, label);
          for (String word : words.subList(1, words.size())) {
            if (!word.regionMatches(true, 0, "qid:", 0, 4)) {
              parseFeature(word, line, visitor);
            }
          }
          visitor.endOfLine(line, label);
        });
    if (!started[0]) {
      throw file.error(1, "no line has the form 'label " + syntax() + " ...'");
    }
  }

  private void parseFeature(String word, long line, Visitor visitor) {
    int valueAt = word.lastIndexOf(':') + 1;
    int indexAt = format == Format.LIBFFM ? word.indexOf(':') + 1 : 0;
    long index;
    int field;
    try {
      index = Long.parseUnsignedLong(word, indexAt, Math.max(indexAt, valueAt - 1), 10);
      field =
          format == Format.LIBFFM
              ? Integer.parseUnsignedInt(word, 0, indexAt - 1, 10)
              : Math.floorMod(index, LIBSVM_FIELDS);
    } catch (NumberFormatException e) {
      throw file.error(line, "expected " + syntax() + " but found " + Cells.quote(word));
    }
    double value = Numbers.DECIMAL_POINT.parse(Cells.normalize(word.substring(valueAt)));
    if (Double.isNaN(value)) {
      throw file.error(line, "the value in " + Cells.quote(word) + " is not a finite number");
    } else if (value != 0) {
      visitor.feature(field, index, value);
    }
  }

  private String syntax() {
    return format == Format.LIBFFM ? "field:index:value" : "index:value";
  }

  private static boolean follows(List<String> words, Pattern feature) {
    return LABEL.matcher(words.get(0)).matches()
        && words.stream().skip(1).allMatch(feature.asMatchPredicate());
  }

  private static boolean isTitle(List<String> words) {
    String first = words.get(0).toLowerCase(Locale.ROOT);
    return Double.isNaN(Numbers.DECIMAL_POINT.parse(first))
        && (first.endsWith(":") || words.stream().noneMatch(LIBSVM_FEATURE.asPredicate()));
  }

  private static List<String> words(String line) {
    int comment = line.indexOf('#');
    StringTokenizer tokens =
        new StringTokenizer(comment < 0 ? line : line.substring(0, comment), BLANKS);
    List<String> words = new ArrayList<>();
    while (tokens.hasMoreTokens()) {
      words.add(tokens.nextToken());
    }
    return words;
  }
}
