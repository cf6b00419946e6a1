package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys and values that have broken other parameter servers. */
class KeysAndValuesTest {
  @AutoClose private static final LocalCluster CLUSTER = LocalCluster.start(3);
  @AutoClose private static final PsClient PS = PsClient.connect(CLUSTER.servers());

  @AfterEach
  void dropTables() {
    PS.tables().forEach(table -> PS.dropTable(table.name()));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noKeyIsASentinel(boolean mixKeys) {
    SparseTable table = PS.sparseTable(sparse("rows").mixKeys(mixKeys).build());
    long[] keys = {0, -1, -2, Long.MIN_VALUE, Long.MAX_VALUE};

    table.push(keys, rowsOf(1, 2, 3, 4, 5));

    assertArrayEquals(rowsOf(-1, -2, -3, -4, -5), table.pull(keys));
    assertThat(table.stats().rows()).isEqualTo(5);
  }

  @Test
  void keysAreUnsignedWhenTheyAreRouted() {
    SparseTable table = PS.sparseTable(sparse("rows").build());

    table.pull(new long[] {-1, -4, Long.MIN_VALUE}); // 2^64 - 1, 2^64 - 4 and 2^63

    assertThat(table.stats().rowsByServer()).containsExactly(2L, 0L, 1L);
  }

  @Test
  void repeatedKeyTakesOneStepWithTheSumOfItsGradients() {
    Optimizer adagrad = Optimizer.adagrad(1).withInitialAccumulator(16);
    SparseTable table = PS.sparseTable(sparse("rows").optimizer(adagrad).build());
    long[] keys = {7, 3, 7};

    table.push(keys, rowsOf(1, 5, 2));

    float seven = -3 / (float) Math.sqrt(16 + 3 * 3);
    float three = -5 / (float) Math.sqrt(16 + 5 * 5);
    assertArrayEquals(rowsOf(seven, three, seven), table.pull(keys), 1e-6f);
  }

  @ParameterizedTest
  @ValueSource(floats = {Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY})
  void batchWithOneValueThatIsNotFiniteIsRefusedWhole(float bad) {
    SparseTable table = PS.sparseTable(sparse("items").build());
    long[] keys = {30, 31, 32};
    float[] values = rowsOf(1, 1, 1);
    values[2 * Fixtures.DIM + 3] = bad;

    for (Runnable call :
        List.<Runnable>of(
            () -> table.push(keys, values),
            () -> table.pushAsync(keys, values),
            () -> table.push(keys, FloatBuffer.wrap(values)),
            () -> table.set(keys, values))) {
      assertThatIllegalArgumentException()
          .isThrownBy(call::run)
          .withMessageContainingAll("items", "key 32", "column 3", String.valueOf(bad));
    }
    PS.flush();
    assertThat(table.stats().rows()).isZero();
  }

  @ParameterizedTest
  @ValueSource(floats = {Float.NaN, Float.NEGATIVE_INFINITY})
  void denseVectorWithOneValueThatIsNotFiniteIsRefusedWhole(float bad) {
    DenseTable table = PS.denseTable(dense("layers", 10_000).build());
    float[] first = filled(1000, 1);
    float[] second = filled(9000, 1);
    second[8999] = bad;
    FloatBuffer direct = ByteBuffer.allocateDirect(36_000).asFloatBuffer().put(second).flip();

    for (Runnable call :
        List.<Runnable>of(
            () -> table.push(first, second),
            () -> table.set(first, second),
            () -> table.push(FloatBuffer.wrap(first), direct))) {
      assertThatIllegalArgumentException()
          .isThrownBy(call::run)
          .withMessageContainingAll("layers", "element 9999", String.valueOf(bad));
    }
    assertArrayEquals(new float[10_000], weightsOf(table));
  }

  @Test
  void repeatsWhoseSumOverflowsAreRefusedWhole() {
    SparseTable table = PS.sparseTable(sparse("items").build());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> table.push(new long[] {0, 8, 8}, rowsOf(1, 3e38f, 3e38f)))
        .withMessageContainingAll("items", "key 8", "column 0");
    assertThat(table.stats().rows()).isZero();
  }

  static Stream<Arguments> optimizersAndKinds() {
    return Stream.of(
            Optimizer.sum(),
            Optimizer.sgd(1),
            Optimizer.sgd(1).withMomentum(0.9f).withNesterov(true).withWeightDecay(0.1f),
            Optimizer.adagrad(1),
            Optimizer.rmsprop(1),
            Optimizer.rmsprop(1).withMomentum(0.9f),
            Optimizer.adam(1),
            Optimizer.adamW(1),
            Optimizer.ftrl(1))
        .flatMap(rule -> Stream.of(Weights.Kind.values()).map(kind -> Arguments.of(rule, kind)));
  }

  @ParameterizedTest
  @MethodSource("optimizersAndKinds")
  void hugeGradientsLeaveWeightsAndStateFinite(Optimizer optimizer, Weights.Kind kind) {
    Weights weights = Weights.of(PS, kind, "huge", 19, optimizer);

    // Infinite state would freeze a weight, which a check for finite weights would miss.
    weights.push(filled(19, 1e30f));
    float[] afterOne = weights.pull();
    weights.push(filled(19, 1e30f));
    assertThat(afterOne).doesNotContain(0f);
    assertThat(weights.pull()).doesNotContain(afterOne);

    for (float gradient : new float[] {Float.MAX_VALUE, Float.MAX_VALUE, -Float.MAX_VALUE, 1, 0}) {
      weights.push(filled(19, gradient));
      assertThat(weights.pull())
          .doesNotContain(Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY);
    }
  }

  @Test
  void callsWithNoKeysSucceed() {
    SparseTable table = PS.sparseTable(sparse("rows").build());
    long[] none = {};

    table.push(none, new float[0]);
    table.set(none, new float[0]);
    table.pushAsync(none, new float[0]).join();
    PS.flush();

    assertThat(table.pull(none)).isEmpty();
    assertThat(table.lookupAsync(none).join()).isEmpty();
    assertThat(table.stats().rows()).isZero();
  }

  @Test
  void twoClientsReadTheSameRandomRowForAnUnseenKey() {
    SparseTable table =
        PS.sparseTable(sparse("rows").initializer(Initializer.normal(0, 1)).build());
    long[] keys = {11, 12, 13};
    float[] lookedUp = table.lookup(keys);
    assertThat(lookedUp).doesNotHaveDuplicates();
    assertThat(table.stats().rows()).isZero();

    List<float[]> pulled =
        inParallel(
            2,
            worker -> {
              try (PsClient client = PsClient.connect(CLUSTER.servers())) {
                return client.sparseTable("rows").pull(keys);
              }
            });

    assertThat(pulled).containsExactly(lookedUp, lookedUp);
    assertThat(table.stats().rows()).isEqualTo(3);
  }

  @Test
  void stridedIdsSpreadWhenMixedAndOtherwiseDrawAWarning() {
    long[] ids = LongStream.range(0, 6000).map(i -> i * 1000).toArray();
    try (LocalCluster two = LocalCluster.start(2);
        PsClient ps = PsClient.connect(two.servers())) {
      SparseTable mixed = ps.sparseTable(sparse("mixed").mixKeys(true).build());
      mixed.pull(ids);
      ps.sparseTable(sparse("consecutive").build()).pull(keysBelow(6000));
      assertThat(mixed.stats().rowsByServer()).allMatch(rows -> Math.abs(rows - 3000) < 200);
      assertThat(ps.status().warnings()).isEmpty();

      ps.sparseTable(sparse("strided").build()).pull(ids);
      assertThat(ps.status().warnings())
          .singleElement()
          .asString()
          .contains("strided", two.server(0).address(), "mixKeys");
    }
  }
}
