package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.affine;
import static io.ps4j.server.contract.Fixtures.counting;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.filled;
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
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The forms in which callers hand over keys and floats, and the wrong ones. */
class ArgumentsTest {
  private static final long[] KEYS = {3, 4};

  @AutoClose private static final LocalCluster CLUSTER = LocalCluster.start(2);
  @AutoClose private static final PsClient PS = PsClient.connect(CLUSTER.servers());

  private final SparseTable rows = PS.sparseTable(sparse("rows").build());
  private final DenseTable vector = PS.denseTable(dense("vector", 10).build());

  @BeforeEach
  void startAfresh() {
    PS.clearAll();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 7, 9, 12})
  void wrongSparseLengthIsRefusedWithBothValues(int length) {
    float[] floats = filled(length, 1);

    assertRefused(
        List.of("rows", "need 8", "got " + length),
        () -> rows.push(KEYS, floats),
        () -> rows.pushAsync(KEYS, floats),
        () -> rows.push(KEYS, FloatBuffer.wrap(floats)),
        () -> rows.set(KEYS, floats),
        () -> rows.setAsync(KEYS, floats),
        () -> rows.pull(KEYS, floats),
        () -> rows.pullAsync(KEYS, FloatBuffer.wrap(floats)));
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5, 7})
  void wrongDenseLengthIsRefusedWithBothValues(int second) {
    float[][] regions = {filled(4, 1), filled(second, 1)};

    assertRefused(
        List.of("vector", "10", "got " + (4 + second)),
        () -> vector.push(regions),
        () -> vector.pushAsync(regions),
        () -> vector.set(regions),
        () -> vector.pull(regions));
  }

  @Test
  void countBeyondTheKeysOrTheFloatsIsRefused() {
    assertRefused(List.of("2 keys", "got 3"), () -> rows.push(KEYS, 3, rowsOf(1, 1, 1)));
    assertRefused(List.of("got -1"), () -> rows.pull(KEYS, -1, rowsOf(1)));
    assertRefused(
        List.of("need 8", "got 4"),
        () -> rows.push(KEYS, 2, rowsOf(1)),
        () -> rows.pull(KEYS, 2, FloatBuffer.allocate(4)));
  }

  @Test
  void readOnlyBufferCannotBePulledInto() {
    assertRefused(
        List.of("read-only"),
        () -> rows.pull(KEYS, FloatBuffer.allocate(8).asReadOnlyBuffer()),
        () -> vector.pull(FloatBuffer.allocate(10).asReadOnlyBuffer()));
  }

  @Test
  void countLeavesTheRestOfReusedArraysAlone() {
    long[] keys = {3, 4, 5};
    float[] gradients = rowsOf(1, 2, Float.NaN);
    rows.push(keys, 2, gradients);
    rows.pushAsync(keys, 2, gradients).join();
    rows.push(keys, 2, FloatBuffer.wrap(gradients));
    rows.pushAsync(keys, 2, FloatBuffer.wrap(gradients)).join();

    for (Consumer<float[]> pull :
        List.<Consumer<float[]>>of(
            into -> rows.pull(keys, 2, into),
            into -> rows.pullAsync(keys, 2, into).join(),
            into -> rows.pull(keys, 2, FloatBuffer.wrap(into)),
            into -> rows.pullAsync(keys, 2, FloatBuffer.wrap(into)).join())) {
      float[] into = rowsOf(9, 9, 9);
      pull.accept(into);
      assertArrayEquals(rowsOf(-4, -8, 9), into);
    }
    assertThat(rows.stats().rows()).isEqualTo(2);
  }

  enum Memory {
    HEAP,
    DIRECT_LITTLE_ENDIAN,
    DIRECT_BIG_ENDIAN;

    /** The values lie from position to limit, between two NaNs that no call may touch. */
    FloatBuffer holding(float... values) {
      int floats = values.length + 2;
      FloatBuffer buffer =
          this == HEAP
              ? FloatBuffer.allocate(floats + 3).position(3).slice()
              : ByteBuffer.allocateDirect(floats * Float.BYTES)
                  .order(this == DIRECT_BIG_ENDIAN ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN)
                  .asFloatBuffer();
      return buffer.put(Float.NaN).put(values).put(Float.NaN).limit(floats - 1).position(1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void sparseBuffersCountFromTheirPositionWhichStays(Memory memory) {
    FloatBuffer gradients = memory.holding(counting(1, 8));
    FloatBuffer into = memory.holding(new float[8]);

    rows.push(KEYS, gradients);
    rows.pull(KEYS, into);
    assertHolds(into, affine(counting(1, 8), -1, 0));

    rows.pushAsync(KEYS, gradients.asReadOnlyBuffer()).join();
    rows.pullAsync(KEYS, into).join();
    assertHolds(into, affine(counting(1, 8), -2, 0));
    assertHolds(gradients, counting(1, 8));
  }

  @ParameterizedTest
  @EnumSource
  void denseBuffersCountFromTheirPositionWhichStays(Memory memory) {
    FloatBuffer[] values = {
      memory.holding(counting(1, 3)), memory.holding(), memory.holding(counting(4, 7))
    };
    FloatBuffer[] into = {memory.holding(new float[8]), memory.holding(new float[2])};

    vector.set(values);
    vector.pull(into);
    assertHolds(into[0], counting(1, 8));
    assertHolds(into[1], 9, 10);

    vector.setAsync(values).join();
    vector.push(values);
    vector.pushAsync(values[0].asReadOnlyBuffer(), values[2]).join();
    vector.pullAsync(into).join();
    assertHolds(into[1], -9, -10);
    assertHolds(values[2], counting(4, 7));
  }

  @Test
  void pushToServerTakesThatServersKeys() {
    rows.pushToServer(1, new long[] {3, -1, 3}, rowsOf(1, 2, 4));
    rows.pushToServerAsync(0, new long[] {4}, rowsOf(8)).join();

    assertThat(rows.stats().rowsByServer()).containsExactly(1L, 2L);
    assertArrayEquals(rowsOf(-5, -2, -8), rows.pull(new long[] {3, -1, 4}));
  }

  @Test
  void pushToServerRefusesAnotherServersKeyAndAnUnknownRank() {
    assertRefused(
        List.of("rows", "key 4", "server 0", "server 1"),
        () -> rows.pushToServer(1, KEYS, rowsOf(1, 1)),
        () -> rows.pushToServerAsync(1, KEYS, rowsOf(1, 1)));
    assertRefused(List.of("0 to 1", "got 2"), () -> rows.pushToServer(2, KEYS, rowsOf(1, 1)));
  }

  private void assertRefused(List<String> words, Runnable... calls) {
    for (Runnable call : calls) {
      assertThatIllegalArgumentException()
          .isThrownBy(call::run)
          .withMessageContainingAll(words.toArray(String[]::new));
    }
    PS.flush();
    assertThat(rows.stats().rows()).isZero();
    assertThat(weightsOf(vector)).containsOnly(0);
  }

  private static void assertHolds(FloatBuffer buffer, float... values) {
    assertThat(buffer).isEqualTo(FloatBuffer.wrap(values));
    assertThat(buffer.duplicate().clear()).isEqualTo(Memory.HEAP.holding(values).clear());
  }
}
