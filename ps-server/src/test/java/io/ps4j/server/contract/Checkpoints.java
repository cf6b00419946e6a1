package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.gaussians;
import static io.ps4j.server.contract.Fixtures.inThread;
import static io.ps4j.server.contract.Fixtures.sparse;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.ps4j.client.LoadOptions;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsFullException;
import io.ps4j.client.SaveMode;
import io.ps4j.client.SaveOptions;
import io.ps4j.client.ServerStatus;
import io.ps4j.client.SparseTable;
import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.TableSpec;
import io.ps4j.table.WeightType;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Options, tables and files that the checkpoint tests share. */
final class Checkpoints {
  static final SaveOptions FULL = SaveOptions.defaults();
  static final SaveOptions DELTA = FULL.withMode(SaveMode.DELTA);
  static final LoadOptions FOLLOW = LoadOptions.defaults().withFollowing(true);

  private Checkpoints() {}

  /** One table for each way of storing a row. */
  static void createEveryKind(PsClient ps, int denseLength) {
    Initializer random = Initializer.normal(0, 0.1f);
    Optimizer adam = Optimizer.adam(0.01f);
    Ctr ctr = Ctr.of(CtrRule.adagrad(0.05f), CtrRule.adam(0.01f)).withEmbeddingThreshold(2);
    ps.sparseTable(sparse("adam").optimizer(adam).initializer(random).seed(7).build());
    ps.sparseTable(
        SparseSpec.builder("half", 5)
            .optimizer(Optimizer.adagrad(0.1f))
            .weightType(WeightType.BFLOAT16)
            .mixKeys(true)
            .build());
    ps.sparseTable(sparse("counted").admission(Admission.afterSightings(3)).keepAges(true).build());
    ps.sparseTable(SparseSpec.builder("clicks", DIM).ctr(ctr).build());
    ps.denseTable(dense("layer", denseLength).optimizer(adam).initializer(random).build());
    ps.denseTable(dense("halfLayer", 1003).weightType(WeightType.BFLOAT16).build());
  }

  /** Pulls and pushes once on every table, with keys below the bound. */
  static void train(PsClient ps, long seed, int keyBound) {
    Random random = new Random(seed);
    for (TableSpec spec : ps.tables()) {
      if (spec instanceof DenseSpec dense) {
        ps.denseTable(spec.name()).push(gaussians(random, (int) dense.length()));
      } else {
        train(ps.sparseTable(spec.name()), random, random.longs(keyBound, 0, keyBound).toArray());
      }
    }
  }

  static void train(SparseTable table, Random random, long[] keys) {
    int width = table.spec().pushDim();
    float[] gradients = gaussians(random, keys.length * width);
    for (int i = 0; table.spec().ctr().isPresent() && i < keys.length; i++) {
      gradients[i * width] = 1;
      gradients[i * width + 1] = 1 + random.nextInt(5);
      gradients[i * width + 2] = random.nextInt(2);
    }
    table.pull(keys);
    table.push(keys, gradients);
  }

  /** Sets the rows of the keys from {@code from} up to {@code to}. */
  static void setRows(SparseTable table, int from, int to, float value) {
    table.set(LongStream.range(from, to).toArray(), filled((to - from) * table.dim(), value));
  }

  /** Repeats the step, which is given its number, on other threads until the work has ended. */
  static void during(int threads, IntConsumer step, Runnable work) {
    var ended = new AtomicBoolean();
    var steps = new AtomicInteger();
    Runnable loop =
        () -> {
          while (!ended.get()) {
            step.accept(steps.getAndIncrement());
          }
        };
    List<CompletableFuture<Void>> loops =
        Stream.generate(() -> inThread(loop)).limit(threads).toList();
    try {
      eventually().until(() -> steps.get() >= threads);
      work.run();
    } finally {
      ended.set(true);
      loops.forEach(CompletableFuture::join);
    }
  }

  /** Drops every table. Then the longest dense one that an unused budget holds must just fit. */
  static void assertNothingIsCharged(PsClient ps) {
    ps.tables().forEach(spec -> ps.dropTable(spec.name()));
    List<ServerStatus> servers = ps.status().servers();
    long slice = servers.get(0).budgetBytes() / 16 * 15 / Float.BYTES;
    long length = slice * servers.size() - 1;
    eventually()
        .ignoreExceptions()
        .until(() -> ps.denseTable(dense("all", length).build()) != null);
    assertThatExceptionOfType(PsFullException.class)
        .isThrownBy(() -> ps.denseTable(dense("more", 8).build()));
  }

  static List<String> namesIn(Path directory) {
    try (Stream<Path> files = Files.list(directory)) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }

  static void flipBit(Path file, long position) throws IOException {
    try (var open = new RandomAccessFile(file.toFile(), "rw")) {
      open.seek(position);
      int before = open.read();
      open.seek(position);
      open.write(before ^ (1 << position % 8));
    }
  }
}
