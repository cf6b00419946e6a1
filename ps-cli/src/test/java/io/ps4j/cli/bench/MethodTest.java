package io.ps4j.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.cli.bench.Workload.Call;
import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The benchmark does what it says, and notices when a server does not. */
class MethodTest {
  @Test
  void batchesHoldDistinctSplitMixKeys() {
    assertThat(Batches.keysOf(new int[] {0})).containsExactly(0xe220a8397b1dcdafL);
    var batches = new Batches(50, 40);
    for (int batch = 0; batch < Batches.COUNT; batch++) {
      assertThat(batches.keys(batch)).hasSize(40).doesNotHaveDuplicates();
    }
    assertThat(batches.keys(0)).isNotEqualTo(batches.keys(1));
  }

  @Test
  void aStepPushesOnlyAfterItsPullAndEveryCallIsAwaited() throws IOException {
    List<String> events = new ArrayList<>();
    Target recorder =
        new Target() {
          @Override
          public void start(int slot, Call call) {
            events.add(call.name() + slot);
          }

          @Override
          public void await(int slot) {
            events.add("done" + slot);
          }
        };

    Stopwatch.rate(recorder, Workload.STEP.calls, 2, 0);

    assertThat(String.join(" ", events))
        .isEqualTo("PULL0 PULL1 done0 PUSH0 done1 PUSH1 done0 done1");
  }

  @Test
  void mediansAndPercentiles() {
    assertThat(new Series(List.of(9.0, 1.0, 2.0)).median()).isEqualTo(2);
    assertThat(new Series(List.of(9.0, 1.0, 2.0, 4.0)).median()).isEqualTo(3);
    assertThat(Stopwatch.percentile(LongStream.rangeClosed(1, 200).toArray(), 99)).isEqualTo(198);
    assertThat(Stopwatch.percentile(new long[] {5}, 50)).isEqualTo(5);
  }

  @Test
  void aCopyThatLacksRowsOrOptimizerStateFailsTheCheck() throws IOException {
    try (LocalCluster cluster = LocalCluster.start(1);
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable table = SparseLoad.createTable(ps, "original", 3);
      var load = new SparseLoad(table, new Settings(1, 1, 0, 0, 20, 3, 20, 1, 20));
      SparseTable copy = SparseLoad.createTable(ps, "copy", 3);
      assertThatThrownBy(() -> load.checkCopy(copy)).hasMessageContaining("20 rows, got 0");

      Target.Checked pushes = load.calls(Workload.PUSH);
      pushes.start(0, Call.PUSH);
      pushes.check();
      long[] keys = Batches.keysOf(IntStream.range(0, 20).toArray());
      copy.set(keys, table.pull(keys));
      assertThatThrownBy(() -> load.checkCopy(copy)).hasMessageContaining("after 2 pushes");
    }
  }

  @Test
  void onePushTooManyOrAPullThatNeverRanFailsTheCheck() throws IOException {
    try (LocalCluster cluster = LocalCluster.start(1);
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable table = SparseLoad.createTable(ps, "sparse", 3);
      var load = new SparseLoad(table, new Settings(1, 1, 0, 0, 20, 3, 20, 1, 20));
      assertThatThrownBy(load.calls(Workload.PULL)::check).hasMessageContaining("got NaN");
      Target.Checked steps = load.calls(Workload.STEP_X4);
      for (int i = 0; i < 25; i++) {
        Stopwatch.rate(steps, Workload.STEP_X4.calls, 4, 0);
      }
      steps.check();
      table.push(Batches.keysOf(new int[] {11}), SparseModel.gradients(1, 3));
      assertThatThrownBy(steps::check).hasMessageContaining("after 100 pushes, column 0 of row 11");

      DenseTable denseTable = DenseLoad.createTable(ps, "dense", 8);
      var dense = new DenseLoad(denseTable);
      assertThatThrownBy(dense::check).hasMessageContaining("got NaN");
      dense.start(0, Call.PUSH);
      dense.check();
      denseTable.push(new float[] {0, 1});
      assertThatThrownBy(dense::check).hasMessageContaining("element 1");
    }
  }
}
