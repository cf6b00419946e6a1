package io.ps4j.table.internal;

import static io.ps4j.table.internal.DrivenStore.finish;
import static io.ps4j.table.internal.DrivenStore.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.WeightType;
import io.ps4j.table.WhenFull;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class JournalTest {
  private static final int KEYS = 40_000;

  private final SplittableRandom random = new SplittableRandom(6);
  private final ByteBuffer wire = ByteBuffer.allocate(16 << 20).order(ByteOrder.LITTLE_ENDIAN);
  private final LongAdder entries = new LongAdder();

  static Stream<Named<SparseSpec.Builder>> specs() {
    Ctr ctr = Ctr.of(CtrRule.adagrad(0.1f), CtrRule.adam(0.1f)).withEmbeddingThreshold(2);
    return Stream.of(
        Named.of("adam", plain()),
        Named.of("adagrad", plain().optimizer(Optimizer.adagrad(0.1f))),
        Named.of("sgd", plain().optimizer(Optimizer.sgd(0.1f))),
        Named.of("bfloat16", plain().weightType(WeightType.BFLOAT16)),
        Named.of("admission", plain().admission(Admission.afterSightings(2))),
        Named.of("eviction", plain().whenFull(WhenFull.EVICT)),
        Named.of("expiry", plain().expireAfter(Duration.ofMillis(20))),
        Named.of("ctr", SparseSpec.builder("t", 4).ctr(ctr)));
  }

  @ParameterizedTest
  @MethodSource("specs")
  void aCopyEndsWithTheSameBits(SparseSpec.Builder spec) {
    var primary = new DrivenStore(spec, new MemoryBudget(1 << 20));
    var copy = new DrivenStore(spec, MemoryBudget.unbounded());
    keepJournal(primary.store);

    for (int step = 0; step < 300; step++) {
      changeAtRandom(primary, step);
      assertThat(tell(primary.store, copy.store)).isTrue();
    }

    assertEqual(primary, copy);
  }

  @ParameterizedTest
  @MethodSource("specs")
  void anEmptyCopyCatchesUpWhileTheRowsChange(SparseSpec.Builder spec) {
    var primary = new DrivenStore(spec, MemoryBudget.unbounded());
    var copy = new DrivenStore(spec, MemoryBudget.unbounded());
    primary.store.setLearningRate(0.5f);
    primary.pull(range(0, KEYS));
    primary.pull(range(0, KEYS / 2)); // which admits them
    primary.push(3, range(0, KEYS));
    keepJournal(primary.store);

    Sweep retelling = primary.store.journal().retelling();
    for (int step = 0; retelling.step(); step++) {
      tell(primary.store, copy.store);
      if (step == 2) { // the last rows move to where the retelling has already been
        primary.remove(range(0, KEYS / 4));
        tell(primary.store, copy.store);
        primary.compact();
      }
      primary.push(1, someKeys());
      primary.push(1, random.longs(300, KEYS / 4, KEYS / 2).toArray()); // these all have rows
      tell(primary.store, copy.store);
    }
    tell(primary.store, copy.store);

    assertEqual(primary, copy);
  }

  @Test
  void aPushIsToldByItsGradientsWhereverTheCopyHasTheRows() {
    var primary = new DrivenStore(plain(), MemoryBudget.unbounded());
    var copy = new DrivenStore(plain(), MemoryBudget.unbounded());
    primary.pull(range(0, 2000));
    copy.pull(range(500, 1000)); // so that only the later half has the same numbers
    copy.pull(range(0, 2000));
    keepJournal(primary.store);

    primary.push(0.5f, range(0, 2000));
    primary.push(0.25f, 7, 1500, 7, 1999);

    assertThat(wire.position()).isLessThan(2000 * (Long.BYTES + 6 * Float.BYTES));
    tell(primary.store, copy.store);
    assertEqual(primary, copy);
  }

  @Test
  void aNewLearningRateReachesTheCopyBeforeTheNextGradients() {
    var primary = new DrivenStore(plain(), MemoryBudget.unbounded());
    var copy = new DrivenStore(plain(), MemoryBudget.unbounded());
    keepJournal(primary.store);
    primary.pull(range(0, 2000));
    tell(primary.store, copy.store);

    primary.store.setLearningRate(0.7f);
    primary.push(1, range(0, 2000));

    tell(primary.store, copy.store);
    assertEqual(primary, copy);
  }

  @Test
  void aPushThatCannotBeToldIsNotMade() {
    var primary = new DrivenStore(plain(), MemoryBudget.unbounded());
    primary.pull(1, 2);
    long before = primary.store.digest();
    keepJournal(primary.store);
    wire.limit(0);

    assertThatThrownBy(() -> primary.push(1, 1, 2)).isInstanceOf(BufferOverflowException.class);

    assertThat(primary.store.digest()).isEqualTo(before);
  }

  @Test
  void theDigestTellsOneChangedRow() {
    var one = new DrivenStore(plain(), MemoryBudget.unbounded());
    var other = new DrivenStore(plain(), MemoryBudget.unbounded());
    one.push(1, 1, 2, 3);
    other.push(1, 3, 2, 1);
    assertThat(other.store.digest()).isEqualTo(one.store.digest());

    other.push(0, 2);

    assertThat(other.store.digest()).isNotEqualTo(one.store.digest());
  }

  @Test
  void readingNotesNothing() {
    var primary = new DrivenStore(plain(), MemoryBudget.unbounded());
    primary.push(1, 1, 2, 3);
    keepJournal(primary.store);

    primary.pull(1, 2, 3);
    primary.lookup(4);
    assertThat(entries.sum()).isZero();

    primary.pull(4, 5);
    assertThat(entries.sum()).isOne();
  }

  @Test
  void aDenseCopyGetsWeightsAndState() {
    int length = 20 * DenseStore.BLOCK + 7;
    DenseSpec spec = DenseSpec.builder("d", length).optimizer(Optimizer.adam(0.1f)).build();
    var primary = new DenseStore(spec, 0, length, MemoryBudget.unbounded());
    var copy = new DenseStore(spec, 0, length, MemoryBudget.unbounded());
    float[] gradients = new float[length];
    Arrays.fill(gradients, 0.25f);
    primary.push(0, length, gradients, 0);
    keepJournal(primary);
    for (Sweep retelling = primary.journal().retelling(); retelling.step(); ) {
      primary.push(DenseStore.BLOCK, DenseStore.BLOCK, gradients, 0);
      tell(primary, copy);
    }
    tell(primary, copy);
    assertThat(copy.digest()).isEqualTo(primary.digest());

    float[][] weights = new float[2][length];
    primary.push(0, length, gradients, 0);
    assertThat(copy.digest()).isNotEqualTo(primary.digest());
    copy.push(0, length, gradients, 0);
    primary.pull(0, length, weights[0], 0);
    copy.pull(0, length, weights[1], 0);
    assertThat(weights[1]).isEqualTo(weights[0]);
  }

  private static SparseSpec.Builder plain() {
    return SparseSpec.builder("t", 4)
        .initializer(Initializer.uniform(-1, 1))
        .optimizer(Optimizer.adam(0.1f));
  }

  private void changeAtRandom(DrivenStore primary, int step) {
    primary.nanos.addAndGet(random.nextInt(1_000_000));
    if (step == 40) {
      primary.store.clear();
    }
    switch (random.nextInt(20)) {
      case 0 -> primary.store.setLearningRate(random.nextFloat());
      case 1 -> finish(primary.store.expiry());
      case 2 -> finish(primary.store.contents().shrink(9, new LongAdder()));
      case 3 -> primary.compact();
      case 4, 5 -> primary.remove(someKeys());
      case 6, 7, 8, 9, 10 -> primary.pull(someKeys());
      case 11, 12, 13, 14 -> {
        long[] keys = someKeys();
        primary.pull(keys);
        primary.push(random.nextFloat() * 4, keys);
      }
      default -> primary.push(random.nextFloat() * 4, someKeys());
    }
  }

  private long[] someKeys() {
    return random.longs(1 + random.nextInt(900), 0, KEYS).toArray();
  }

  /** False if the copy has lacked a row. */
  private boolean tell(Store primary, Store copy) {
    write(primary);
    boolean hadAll = true;
    for (wire.flip(); wire.hasRemaining(); ) {
      hadAll &= copy.replay(wire);
    }
    wire.clear();
    return hadAll;
  }

  private void keepJournal(Store store) {
    store.keepJournal(
        new Journal.Keeper() {
          @Override
          public void onFirstEntry() {
            entries.increment();
          }

          @Override
          public void writeNow(Consumer<Journal.Room> record) {
            write(store);
            record.accept(bytes -> wire);
          }
        });
  }

  private void write(Store store) {
    if (entries.sumThenReset() > 0) {
      store.journal().write(bytes -> wire);
      store.journal().restart();
    }
  }

  private static void assertEqual(DrivenStore primary, DrivenStore copy) {
    assertThat(primary.store.rows()).isGreaterThan(1000);
    assertThat(copy.store.digest()).isEqualTo(primary.store.digest());
    copy.clock.holdAt(primary.clock.micros());
    assertThat(Arrays.equals(copy.keys(), primary.keys())).isTrue();
    assertThat(Arrays.equals(copy.lookup(range(0, KEYS)), primary.lookup(range(0, KEYS)))).isTrue();
  }
}
