package io.ps4j.cli.exchange;

import io.ps4j.client.PsClient;
import io.ps4j.client.RowPage;
import io.ps4j.client.SparseTable;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.TableSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.LongStream;

/** Streams one table into one file. */
final class Exporter {
  private static final int DENSE_PAGE = 1 << 16;

  record Result(long rows, long bytes) {}

  private final PsClient ps;
  private final Feedback feedback;

  Exporter(PsClient ps, Feedback feedback) {
    this.ps = ps;
    this.feedback = feedback;
  }

  Result export(TableSpec spec, Path path, Format format) throws IOException {
    try (PendingFile file = new PendingFile(path);
        RowWriter writer =
            format == Format.TSV
                ? new TsvWriter(file, spec, Format.isGzip(path))
                : new SafetensorsWriter(file, spec)) {
      long rows =
          spec instanceof DenseSpec dense
              ? writeDense(dense, file.directory(), writer)
              : writeSparse(ps.sparseTable(spec.name()), writer);
      writer.finish();
      return new Result(rows, file.commit());
    } catch (IOException failure) {
      throw new IOException("cannot write " + path + ": " + Disk.causeOf(failure), failure);
    }
  }

  private long writeSparse(SparseTable table, RowWriter writer) throws IOException {
    feedback.start("export", table.stats().rows());
    long rows = 0;
    for (RowPage page : table.scan()) {
      writer.write(page.keys(), page.values());
      rows += page.keys().length;
      feedback.advance(page.keys().length);
    }
    return rows;
  }

  private long writeDense(DenseSpec spec, Path scratch, RowWriter writer) throws IOException {
    feedback.start("export", spec.length());
    MappedVector vector = new MappedVector(scratch, spec.length());
    ps.denseTable(spec.name()).pull(vector.regions());
    for (long at = 0; at < spec.length(); at += DENSE_PAGE) {
      long[] elements = LongStream.range(at, Math.min(spec.length(), at + DENSE_PAGE)).toArray();
      float[] values = new float[elements.length];
      for (int i = 0; i < values.length; i++) {
        values[i] = vector.get(elements[i]);
      }
      writer.write(elements, values);
      feedback.advance(values.length);
    }
    return spec.length();
  }
}
