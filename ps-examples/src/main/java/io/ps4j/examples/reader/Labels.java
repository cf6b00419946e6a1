package io.ps4j.examples.reader;

import io.ps4j.examples.reader.ValueCounts.Value;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The two classes of a training file, and which of them is positive. */
final class Labels {
  private static final Set<Long> YES =
      identities("1", "yes", "y", "true", "t", "positive", "pos", "+");
  private static final Set<Long> NO =
      identities("0", "-1", "no", "n", "false", "f", "negative", "neg", "-");

  private final Value positive;
  private final Value negative;

  private Labels(Value positive, Value negative) {
    this.positive = positive;
    this.negative = negative;
  }

  /**
   * Checks that there are two classes. Unless {@code wanted} names it, the positive one is the
   * larger number, the word for yes, or else the rarer.
   */
  static Labels of(TextFile file, String where, ValueCounts counts, @Nullable String wanted) {
    List<Value> values = counts.commonestFirst();
    if (values.isEmpty()) {
      throw file.error("there are no labels in " + where);
    } else if (values.size() == 1) {
      throw file.error(
          values.get(0).firstLine,
          "every label in %s is %s from here on; training needs two classes"
              .formatted(where, Cells.quote(values.get(0).written)));
    }
    Value common = values.get(0);
    Value rare = values.get(1);
    if (values.size() > 2) {
      throw file.error(
          values.get(2).firstLine,
          ("%s in %s is a third label besides %s and %s; correct it, choose another column with"
                  + " --label, or use --model mf for ratings")
              .formatted(quote(values.get(2)), where, quote(common), quote(rare)));
    }
    if (wanted == null) {
      return outranks(common, rare) ? new Labels(common, rare) : new Labels(rare, common);
    } else if (identity(wanted) == common.identity) {
      return new Labels(common, rare);
    } else if (identity(wanted) == rare.identity) {
      return new Labels(rare, common);
    }
    throw file.error(
        "--positive %s is neither of the labels %s and %s"
            .formatted(Cells.quote(wanted), quote(common), quote(rare)));
  }

  /** Hashes a label as written, so that "+1", "1.0" and "1" are one. */
  static long identity(String written) {
    String text = Cells.normalize(written);
    return Cells.identity(text, Numbers.DECIMAL_POINT.parse(text));
  }

  /** Fails if a label is empty, NaN or the like. */
  static void checkPresent(TextFile file, long line, String written) {
    if (Cells.normalize(written).isEmpty()) {
      throw file.error(
          line, "the label is missing" + (written.isBlank() ? "" : ": " + Cells.quote(written)));
    }
  }

  /** Tells whether a value is one of the usual words or numbers for a class. */
  static boolean isYesOrNo(Value value) {
    return YES.contains(value.identity) || NO.contains(value.identity);
  }

  long size() {
    return positive.count + negative.count;
  }

  long positives() {
    return positive.count;
  }

  String describe() {
    return "%d rows, %d positive (%s) and %d negative (%s)"
        .formatted(size(), positive.count, quote(positive), negative.count, quote(negative));
  }

  /** Starts a pass over the labels of a training or test file. */
  Pass startPass(TextFile file) {
    return new Pass(file);
  }

  private record Spelling(long identity, String written, long line) {}

  /** Turns the labels of one file into 0 and 1. */
  final class Pass {
    private final TextFile file;
    private final @Nullable Spelling[] spellings = new Spelling[2];

    private Pass(TextFile file) {
      this.file = file;
    }

    float read(long line, String written) {
      checkPresent(file, line, written);
      long identity = identity(written);
      int label = means(identity, positive, negative) ? 1 : 0;
      if (label == 0 && !means(identity, negative, positive)) {
        throw file.error(
            line,
            "the label %s is neither of the training labels %s and %s"
                .formatted(Cells.quote(written), quote(positive), quote(negative)));
      }
      Spelling first = spellings[label];
      if (first == null) {
        spellings[label] = new Spelling(identity, written, line);
      } else if (first.identity() != identity) {
        throw file.error(
            line,
            "the label %s here and %s on line %d would both mean %s; correct one of them"
                .formatted(
                    Cells.quote(written),
                    Cells.quote(first.written()),
                    first.line(),
                    quote(label == 1 ? positive : negative)));
      }
      return label;
    }

    /** Fails unless both classes were read, since an AUC compares them. */
    void finish() {
      if (spellings[0] == null || spellings[1] == null) {
        throw file.error(
            "no row has the label %s; testing needs both classes"
                .formatted(quote(spellings[0] == null ? negative : positive)));
      }
    }
  }

  /** A test file may say 0/1 where the training file says -1/+1 or no/yes. */
  private static boolean means(long identity, Value label, Value other) {
    Set<Long> synonyms = YES.contains(label.identity) ? YES : NO;
    Set<Long> opposites = YES.contains(label.identity) ? NO : YES;
    return identity == label.identity
        || (synonyms.contains(identity)
            && synonyms.contains(label.identity)
            && opposites.contains(other.identity));
  }

  private static boolean outranks(Value common, Value rare) {
    double difference = number(common) - number(rare);
    return Double.isNaN(difference) ? YES.contains(common.identity) : difference > 0;
  }

  private static double number(Value value) {
    return Numbers.DECIMAL_POINT.parse(Cells.normalize(value.written));
  }

  private static String quote(Value value) {
    return Cells.quote(value.written);
  }

  private static Set<Long> identities(String... labels) {
    return Set.copyOf(Stream.of(labels).map(Labels::identity).toList());
  }
}
