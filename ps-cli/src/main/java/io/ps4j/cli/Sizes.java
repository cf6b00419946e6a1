package io.ps4j.cli;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads and writes numbers of bytes. As in the JVM's flags, every unit is a power of 1,024. */
public final class Sizes implements ITypeConverter<Long> {
  /** bin/ps4j reads the same forms, to size the heap. */
  private static final Pattern FORM =
      Pattern.compile("(\\d+(?:\\.\\d+)?|\\.\\d+) ?(?:([KMGT])I?)?B?", Pattern.CASE_INSENSITIVE);

  private static final String UNITS = "KMGT";

  /** Such as "1.5 GiB". */
  public static String describe(long bytes) {
    int unit = Math.min(4, (63 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
    return unit == 0
        ? bytes + " B"
        : "%.1f %ciB".formatted(bytes / Math.pow(1024, unit), UNITS.charAt(unit - 1));
  }

  @Override
  public Long convert(String text) {
    Matcher size = FORM.matcher(text);
    if (!size.matches()) {
      throw new TypeConversionException(
          "'" + text + "' is not a size; write it like 256MB, 2GiB or 1.5g");
    }
    String unit = size.group(2);
    int shift = unit == null ? 0 : 10 * (UNITS.indexOf(unit.toUpperCase(Locale.ROOT)) + 1);
    var bytes =
        new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1L << shift)).toBigInteger();
    if (bytes.bitLength() > 46) {
      throw new TypeConversionException("'" + text + "' is too large; it must be under 64 TiB");
    }
    return bytes.longValue();
  }
}
