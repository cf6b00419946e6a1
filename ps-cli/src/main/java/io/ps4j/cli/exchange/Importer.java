package io.ps4j.cli.exchange;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsException;
import io.ps4j.client.PsFullException;
import io.ps4j.client.SparseTable;
import io.ps4j.examples.data.DataException;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Reads all of its files once to check them, and only then again to write them to a table. */
final class Importer {
  private static final int DENSE_STEP = 1 << 16;

  record Result(TableSpec spec, boolean created, long rows) {}

  private final PsClient ps;
  private final List<Source> sources;
  private final Omissions omissions;
  private final Feedback feedback;

  /** The rows or elements that the pass under way is done with. */
  private long done;

  Importer(PsClient ps, List<Source> sources, Omissions omissions, Feedback feedback) {
    this.ps = ps;
    this.sources = sources;
    this.omissions = omissions;
    this.feedback = feedback;
  }

  Result importInto(String name, TableOptions options) throws IOException {
    Optional<TableSpec> existing =
        ps.tables().stream().filter(table -> table.name().equals(name)).findFirst();
    TableSpec spec = existing.orElseGet(() -> newTable(name, options));
    boolean create = existing.isEmpty();
    if (!create && !options.applyTo(spec, name).equals(spec)) {
      throw new IllegalArgumentException(
          "the options for a new table differ from %s, which exists; leave them out, or name another --table"
              .formatted(spec));
    }
    if (spec instanceof SparseSpec sparse) {
      importSparse(sparse, create);
    } else {
      importDense((DenseSpec) spec);
    }
    return new Result(spec, create, done);
  }

  private TableSpec newTable(String name, TableOptions options) {
    for (Source source : sources) {
      Optional<TableSpec> spec = source.newTable(name, options);
      if (spec.isPresent()) {
        return spec.get();
      }
    }
    throw sources.get(0).error("has no rows to make a table from");
  }

  private void importSparse(SparseSpec spec, boolean create) throws IOException {
    startPass("check", sources.stream().mapToLong(Source::roughRows).sum());
    readSparse(spec, omissions, (keys, rows) -> {});
    long total = done;
    SparseTable table = ps.sparseTable(spec);
    startPass("import", total);
    try {
      readSparse(spec, new Omissions(), (keys, rows) -> set(table, keys, rows));
    } catch (PsException | DataException failure) {
      boolean dropped = create && failure instanceof PsFullException && ps.dropTable(spec.name());
      String outcome =
          dropped
              ? "the new table was dropped again"
              : "at least %d of %d rows were written, and it is safe to run the import again"
                  .formatted(done, total);
      throw new IOException(failure.getMessage() + "; " + outcome, failure);
    }
    long kept = create ? table.stats().rows() : done;
    if (kept < done) {
      omissions.note(
          "the table has only %s: a repeated key keeps its last row%s"
              .formatted(
                  Shapes.count(kept, "row"),
                  spec.keepAges() ? ", and rows may be evicted or expire" : ""));
    }
  }

  private static void set(SparseTable table, long[] keys, float[] rows) {
    if (rows.length == keys.length * table.spec().pullDim()) {
      table.set(keys, rows);
    } else {
      table.setWithState(keys, rows);
    }
  }

  private void readSparse(SparseSpec spec, Omissions leftOut, BiConsumer<long[], float[]> action) {
    for (Source source : sources) {
      var batches =
          new RowBatches(spec, source, action.andThen((keys, rows) -> advance(keys.length)));
      source.read(spec, batches, leftOut);
      batches.flush();
    }
  }

  private void importDense(DenseSpec spec) throws IOException {
    if (sources.size() > 1) {
      throw sources.get(1).error("a dense table is imported from one file alone");
    }
    startPass("check", spec.length());
    readDense(spec, omissions, (element, row, place) -> {});
    Path scratch = Path.of(System.getProperty("java.io.tmpdir"));
    MappedVector vector;
    try {
      vector = new MappedVector(scratch, spec.length());
    } catch (IOException failure) {
      throw new IOException(
          "cannot write a scratch file in %s: %s; choose another place with JAVA_OPTS=-Djava.io.tmpdir=DIR"
              .formatted(scratch, Disk.causeOf(failure)),
          failure);
    }
    startPass("import", spec.length());
    readDense(spec, new Omissions(), (element, row, place) -> vector.put(element, row[0]));
    ps.denseTable(spec).set(vector.regions());
  }

  private void readDense(DenseSpec spec, Omissions leftOut, Source.Sink sink) {
    Source source = sources.get(0);
    source.read(
        spec,
        (element, row, place) -> {
          if (element != done) {
            throw source.error(
                place,
                "is element %s, but %d comes next; a dense table needs all of them in order"
                    .formatted(Long.toUnsignedString(element), done));
          } else if (element < spec.length()) {
            sink.accept(element, row, place);
          }
          if (++done % DENSE_STEP == 0) {
            feedback.advance(DENSE_STEP);
          }
        },
        leftOut);
    if (done != spec.length()) {
      throw source.error(
          "has %s, but table %s has %d"
              .formatted(Shapes.countRows(done, spec), spec.name(), spec.length()));
    }
  }

  private void startPass(String task, long total) {
    done = 0;
    feedback.start(task, total);
  }

  private void advance(int rows) {
    done += rows;
    feedback.advance(rows);
  }
}
