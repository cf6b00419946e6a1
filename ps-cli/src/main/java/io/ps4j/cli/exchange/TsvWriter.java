package io.ps4j.cli.exchange;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.util.zip.GZIPOutputStream;

/** Writes a header line, then a line a row, each float in the fewest digits that keep its bits. */
final class TsvWriter implements RowWriter {
  static final String DENSE_KEY_COLUMN = "element";
  private static final int BUFFER_BYTES = 1 << 16;

  private final OutputStream file;
  private final OutputStream out;
  private final int width;

  TsvWriter(PendingFile target, TableSpec spec, boolean gzip) throws IOException {
    OutputStream plain = Channels.newOutputStream(target.channel());
    file = gzip ? new GZIPOutputStream(plain, BUFFER_BYTES) : plain;
    out = new BufferedOutputStream(file, BUFFER_BYTES);
    width = Shapes.width(spec);
    out.write(headerOf(spec).getBytes(US_ASCII));
  }

  @Override
  public void write(long[] keys, float[] rows) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int row = 0; row < keys.length; row++) {
      line.setLength(0);
      line.append(Long.toUnsignedString(keys[row]));
      for (int column = 0; column < width; column++) {
        line.append('\t').append(NumberOutput.toString(rows[row * width + column], true));
      }
      out.write(line.append('\n').toString().getBytes(US_ASCII));
    }
  }

  @Override
  public void finish() throws IOException {
    out.flush();
    if (file instanceof GZIPOutputStream gzip) {
      gzip.finish();
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  private static String headerOf(TableSpec spec) {
    if (!(spec instanceof SparseSpec sparse)) {
      return DENSE_KEY_COLUMN + "\tweight\n";
    }
    StringBuilder header =
        new StringBuilder(Shapes.statistics(spec) > 0 ? "key\tshow\tclick" : "key");
    for (int column = 0; column < sparse.dim(); column++) {
      header.append("\tw").append(column);
    }
    return header.append('\n').toString();
  }
}
