package io.ps4j.cli.exchange;

import java.io.Closeable;
import java.io.IOException;

/** Writes a table in one format. A dense table's keys are the numbers of its elements. */
interface RowWriter extends Closeable {
  void write(long[] keys, float[] rows) throws IOException;

  /** Completes the file, and leaves its channel open. */
  void finish() throws IOException;
}
