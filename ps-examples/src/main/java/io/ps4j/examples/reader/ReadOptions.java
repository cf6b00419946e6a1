package io.ps4j.examples.reader;

import io.ps4j.examples.data.Task;
import org.jspecify.annotations.Nullable;

/**
 * What the user knows about the files. Whatever is null is worked out from their content.
 *
 * @param task whether the labels are two classes or ratings
 * @param format the syntax of a line
 * @param separator what stands between the cells of a table; a space means any run of blanks
 * @param header whether a table starts with the names of its columns
 * @param decimalComma whether {@code 1,234} is a little over one, rather than over a thousand
 * @param label the label's column: a name, a number from 1, {@code first} or {@code last}
 * @param positive the label of the positive class
 */
public record ReadOptions(
    @Nullable Task task,
    @Nullable Format format,
    @Nullable String separator,
    @Nullable Boolean header,
    @Nullable Boolean decimalComma,
    @Nullable String label,
    @Nullable String positive) {

  /** Works everything out from the files. */
  public static final ReadOptions DETECT =
      new ReadOptions(null, null, null, null, null, null, null);

  /** The syntax of a line. */
  public enum Format {
    /** A table, with any separator. */
    CSV,
    /** A table with tabs between its cells. */
    TSV,
    /** {@code label index:value ...} */
    LIBSVM,
    /** {@code label field:index:value ...} */
    LIBFFM,
    /** A table of user, item and rating, with any separator. */
    RATINGS
  }
}
