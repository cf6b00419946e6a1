package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.affine;
import static io.ps4j.server.contract.Fixtures.counting;
import static io.ps4j.server.contract.Fixtures.gaussians;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.StoredRows.keysOf;
import static io.ps4j.server.contract.StoredRows.range;
import static io.ps4j.server.contract.StoredRows.statesOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.PsClient;
import io.ps4j.client.RowPage;
import io.ps4j.client.Scan;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.WeightType;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ScanTest {
  @AutoClose private static final LocalCluster CLUSTER = LocalCluster.start(2, s -> s.shards(6));
  @AutoClose private static final PsClient PS = PsClient.connect(CLUSTER.servers());

  @Test
  void pagesHoldEveryRowOnce() {
    SparseTable table = PS.sparseTable(sparse("pages").mixKeys(true).build());
    assertThat(table.scan()).isEmpty();
    table.set(range(-500, 500), counting(0, 1000 * DIM));
    Scan scan = table.scan().withPageRows(7);

    for (RowPage page : scan) {
      assertThat(page.keys()).hasSizeBetween(1, 7);
      assertThat(page.values()).isEqualTo(table.lookup(page.keys()));
    }
    assertThat(keysOf(scan)).isEqualTo(range(-500, 500));
    assertThat(scan.forEachAsync(page -> {}).join()).isEqualTo(1000);
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 9})
  void partitionsShareTheRowsOut(int count) {
    SparseTable table = PS.sparseTable(sparse("parts").build());
    table.pull(keysBelow(100));

    LongStream all =
        LongStream.range(0, count)
            .flatMap(part -> Arrays.stream(keysOf(table.scan().withPartition((int) part, count))));

    assertThat(all.sorted().toArray()).isEqualTo(keysBelow(100));
    assertThatIllegalArgumentException().isThrownBy(() -> table.scan().withPartition(count, count));
  }

  @Test
  void wideRowsComeInPagesOfAtMostFourMebibytes() {
    SparseTable table = PS.sparseTable(SparseSpec.builder("wide", SparseSpec.MAX_DIM).build());
    table.pull(LongStream.range(0, 20).map(i -> 6 * i).toArray());

    assertThat(table.scan()).map(page -> page.keys().length).containsExactly(15, 5);
  }

  @Test
  void rowsThatStayComeOnceWhileOthersComeAndGo() {
    SparseTable table = PS.sparseTable(sparse("busy").build());
    table.pull(range(-10_000, 0));
    Set<Long> seen = new HashSet<>();
    long next = 0;

    for (RowPage page : table.scan().withPageRows(500)) {
      var growth = table.pullAsync(range(next, next + 1000));
      table.remove(range(next / 2, next / 2 + 250));
      next += 1000;
      assertThat(Arrays.stream(page.keys()).allMatch(seen::add)).isTrue();
      growth.join();
    }

    assertThat(seen.stream().filter(key -> key < 0).count()).isEqualTo(10_000);
  }

  static Stream<Arguments> statesAfterAGradientOfTwo() {
    return Stream.of(
        Arguments.of(Optimizer.sum(), new float[] {2}),
        Arguments.of(Optimizer.sgd(1).withMomentum(0.5f), new float[] {-2, 2}),
        Arguments.of(Optimizer.adagrad(1), new float[] {-1, 4}),
        Arguments.of(Optimizer.rmsprop(1).withMomentum(0.5f), new float[] {-10, 0.04f, 10}),
        Arguments.of(Optimizer.adam(1), new float[] {-1, 0.2f, 0.004f, 1}),
        Arguments.of(Optimizer.ftrl(1).withInitialAccumulator(0), new float[] {-1, 4, 2}));
  }

  @ParameterizedTest
  @MethodSource("statesAfterAGradientOfTwo")
  void stateComesInTheDocumentedOrder(Optimizer optimizer, float[] expected) {
    SparseTable table =
        PS.sparseTable(SparseSpec.builder(optimizer.name(), 1).optimizer(optimizer).build());

    table.push(new long[] {1}, new float[] {2});

    assertThat(statesOf(table).get(1L)).containsExactly(expected, within(1e-4f));
  }

  @ParameterizedTest
  @EnumSource(WeightType.class)
  void aCopyWithStateTrainsOnAlike(WeightType type) {
    SparseTable original = adam("original" + type, type);
    SparseTable copy = adam("copy" + type, type);
    long[] keys = keysBelow(100);
    float[] gradients = gaussians(new Random(1), 500);
    original.push(keys, gradients);

    original.scan().withState().forEach(page -> copy.setWithState(page.keys(), page.values()));
    original.push(keys, affine(gradients, -1, 1));
    copy.push(keys, affine(gradients, -1, 1));

    assertThat(copy.pull(keys)).isEqualTo(original.pull(keys));
  }

  @Test
  void aStateThatTrainingCannotLeaveIsRefused() {
    SparseTable table = adam("unsound", WeightType.FLOAT32);
    long[] keys = {2, 4};
    float[] rows = new float[2 * 16];
    rows[16 + 10] = -1;

    assertThatIllegalArgumentException()
        .isThrownBy(() -> table.setWithState(keys, rows))
        .withMessageContaining("key 4");
    try (var stub = new PlainStub(CLUSTER.server(0))) {
      assertThat(stub.refuse(PlainStub.pushSparse(table.id(), keys, rows).setCmdId(1008)))
          .contains("key 4");
    }
    assertThat(table.stats().rows()).isZero();
  }

  private static SparseTable adam(String name, WeightType type) {
    return PS.sparseTable(
        SparseSpec.builder(name, 5)
            .optimizer(Optimizer.adam(0.1f))
            .weightType(type)
            .seed(1)
            .build());
  }
}
