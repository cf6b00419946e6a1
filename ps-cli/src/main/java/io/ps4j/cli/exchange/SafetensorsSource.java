package io.ps4j.cli.exchange;

import io.ps4j.cli.exchange.Safetensors.Tensor;
import io.ps4j.examples.data.DataException;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.internal.checkpoint.SpecProperties;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads a tensor of weights, whose keys are another tensor or else the row numbers. */
final class SafetensorsSource implements Source {
  private static final int PAGE_FLOATS = 1 << 17;
  private static final int TENSORS_SHOWN = 12;

  private final Path path;
  private final FileOptions options;
  private final boolean onlyFile;
  private final List<Tensor> tensors;
  private final Tensor weights;
  private final Dtype weightType;
  private final Map<String, String> specProperties;

  SafetensorsSource(Path path, FileOptions options, boolean onlyFile) {
    this.path = path;
    this.options = options;
    this.onlyFile = onlyFile;
    Safetensors header = new Safetensors(path);
    tensors = header.tensors();
    weights = chooseWeights();
    weightType =
        weights
            .dtype()
            .filter(Dtype::isFloat)
            .orElseThrow(() -> error("weights must be F32, F16, BF16 or F64, not " + weights));
    specProperties =
        weights.name().equals(Safetensors.WEIGHTS) ? header.specProperties() : Map.of();
  }

  @Override
  public Path path() {
    return path;
  }

  @Override
  public long roughRows() {
    return weights.rows();
  }

  @Override
  public Optional<String> tableName() {
    return Optional.ofNullable(specProperties.get("name"));
  }

  @Override
  public Optional<TableSpec> newTable(String name, TableOptions table) {
    if (specProperties.isEmpty()) {
      return Optional.of(
          table.dense() ? table.denseTable(name, elements()) : table.sparseTable(name, width()));
    }
    TableSpec stored;
    try {
      stored = SpecProperties.decode(specProperties);
    } catch (IllegalArgumentException broken) {
      throw error("the spec in its metadata is not valid: " + broken.getMessage());
    }
    return Optional.of(table.applyTo(stored, name));
  }

  @Override
  public void read(TableSpec spec, Sink sink, Omissions omissions) {
    boolean dense = spec instanceof DenseSpec;
    Tensor keys = dense ? null : chooseKeys();
    if (!specProperties.isEmpty() && specProperties.containsKey("length") != dense) {
      throw error("holds a %s table, unlike %s".formatted(dense ? "sparse" : "dense", spec.name()));
    } else if (!dense && width() != Shapes.width(spec)) {
      throw error(
          "tensor %s has %s a row, but %s"
              .formatted(weights, Shapes.count(width(), "value"), Shapes.describeRow(spec)));
    } else if (!dense && keys == null && !onlyFile) {
      throw error("has no keys, and the row numbers of several files would collide");
    } else if (!dense && keys == null) {
      omissions.note("the keys are the row numbers of " + weights + ", from 0");
    }
    tensors.stream()
        .filter(tensor -> !tensor.equals(weights) && !tensor.equals(keys))
        .forEach(tensor -> omissions.count("other tensors"));
    try (FileChannel file = FileChannel.open(path)) {
      readRows(file, keys, dense ? elements() : weights.rows(), Shapes.width(spec), sink);
    } catch (IOException failure) {
      throw error(Disk.causeOf(failure));
    }
  }

  @Override
  public DataException error(long row, String cause) {
    return error("tensor %s, row %d: %s".formatted(Cells.quote(weights.name()), row, cause));
  }

  private void readRows(FileChannel file, @Nullable Tensor keys, long rows, int width, Sink sink)
      throws IOException {
    Dtype keyType = keys == null ? Dtype.I64 : keys.dtype().orElseThrow();
    int rowBytes = width * weightType.bytes;
    int pageRows = PAGE_FLOATS / width;
    float[] row = new float[width];
    for (long first = 0; first < rows; first += pageRows) {
      int count = (int) Math.min(pageRows, rows - first);
      ByteBuffer values = Disk.read(file, weights.start() + first * rowBytes, count * rowBytes);
      ByteBuffer ids =
          keys == null
              ? null
              : Disk.read(file, keys.start() + first * keyType.bytes, count * keyType.bytes);
      for (long number = first; number < first + count; number++) {
        for (int column = 0; column < width; column++) {
          double value = weightType.readFloat(values);
          row[column] = (float) value;
          if (!Float.isFinite(row[column])) {
            throw error(
                number, "column %d is %s, which is no finite float".formatted(column, value));
          }
        }
        sink.accept(ids == null ? number : keyType.readInteger(ids), row, number);
      }
    }
  }

  private long elements() {
    return (weights.end() - weights.start()) / weightType.bytes;
  }

  private long width() {
    List<Long> shape = weights.shape();
    if (shape.isEmpty() || shape.size() > 2) {
      throw error("a sparse table needs [rows, dim] or [rows], not " + weights + "; see --dense");
    }
    return shape.size() == 1 ? 1 : shape.get(1);
  }

  private Tensor chooseWeights() {
    if (options.weights != null) {
      return required(options.weights);
    }
    List<Tensor> floats =
        tensors.stream().filter(tensor -> tensor.type().matches("B?F.*")).toList();
    return named(Safetensors.WEIGHTS)
        .or(() -> floats.stream().filter(only -> floats.size() == 1).findFirst())
        .orElseThrow(() -> error("choose the weights with --weights NAME; " + contents()));
  }

  private @Nullable Tensor chooseKeys() {
    if (options.rowNumbers) {
      return null;
    }
    Tensor keys =
        options.keys != null ? required(options.keys) : named(Safetensors.KEYS).orElse(null);
    if (keys != null && !couldBeKeys(keys)) {
      throw error(
          "the keys must be one integer for each row of %s, not %s".formatted(weights, keys));
    } else if (keys != null) {
      return keys;
    }
    // Only a tensor's name could tell ids from, say, counts.
    for (Tensor other : tensors) {
      if (couldBeKeys(other)) {
        throw error(
            "tensor %s may hold the keys; say --keys %s or --row-numbers"
                .formatted(other, Cells.quote(other.name())));
      }
    }
    return null;
  }

  private boolean couldBeKeys(Tensor tensor) {
    return tensor.dtype().filter(dtype -> !dtype.isFloat()).isPresent()
        && tensor.rows() == weights.rows()
        && tensor.shape().stream().skip(1).allMatch(extent -> extent == 1);
  }

  private Optional<Tensor> named(String name) {
    return tensors.stream().filter(tensor -> tensor.name().equals(name)).findFirst();
  }

  private Tensor required(String name) {
    return named(name).orElseThrow(() -> error("no tensor is named '" + name + "'; " + contents()));
  }

  private String contents() {
    int more = tensors.size() - TENSORS_SHOWN;
    return "it has "
        + tensors.stream().limit(TENSORS_SHOWN).toList()
        + (more > 0 ? " and " + more + " more" : "");
  }
}
