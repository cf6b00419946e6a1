package io.ps4j.examples.reader;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The first few distinct values of a column that may be the label, and how often each occurs. */
final class ValueCounts {
  private static final int MAX_VALUES = 8;

  private final List<Value> values = new ArrayList<>();
  private long total;

  /** One distinct value, as it was first written. */
  static final class Value {
    final long identity;
    final String written;
    final long firstLine;
    long count = 1;

    private Value(long identity, String written, long firstLine) {
      this.identity = identity;
      this.written = written;
      this.firstLine = firstLine;
    }
  }

  void add(long identity, String written, long line) {
    total++;
    for (Value value : values) {
      if (value.identity == identity) {
        value.count++;
        return;
      }
    }
    if (values.size() < MAX_VALUES) {
      values.add(new Value(identity, written, line));
    }
  }

  /** Returns the values, commonest first, and of two as common the earlier. */
  List<Value> commonestFirst() {
    return values.stream().sorted(Comparator.comparingLong(value -> -value.count)).toList();
  }

  /** Tells whether there are at most two values, apart from a few that may be typing errors. */
  boolean looksLikeLabel() {
    long inTopTwo = commonestFirst().stream().limit(2).mapToLong(value -> value.count).sum();
    long strays = total < 10 ? 0 : Math.max(1, total / 100);
    return total > 0 && values.size() < MAX_VALUES && total - inTopTwo <= strays;
  }
}
