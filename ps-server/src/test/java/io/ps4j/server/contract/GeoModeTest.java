package io.ps4j.server.contract;

import static io.ps4j.proto.v1.PsCmdID.PS_PULL_GEO_PARAM;
import static io.ps4j.proto.v1.PsCmdID.PS_PUSH_SPARSE_TABLE;
import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.counting;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.gaussians;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.DenseTable;
import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsFullException;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.contract.Proxy.Fate;
import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GeoModeTest {
  private static final long[] KEY = {7};

  private final ProxiedCluster cluster = new ProxiedCluster(2);
  private final PsClient plain = cluster.patientClient().build();

  @AfterEach
  void stop() {
    plain.close();
    cluster.close();
  }

  @Test
  void itTalksToTheServersOnlyAtEveryKthStep() {
    try (PsClient ps = worker(0, 1, Mode.geo(5))) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      DenseTable net = ps.denseTable(dense("net", DIM).build());
      rows.pull(keysBelow(2));
      weightsOf(net);

      for (int step = 1; step <= 17; step++) {
        int before = requests();
        rows.push(keysBelow(2), rowsOf(-1, -1));
        net.push(rowsOf(-1));
        assertThat(rows.pull(keysBelow(2))).containsOnly(step);
        assertThat(weightsOf(net)).containsOnly(step);
        ps.step();

        assertThat(requests() > before).as("calls in step %d", step).isEqualTo(step % 5 == 0);
        assertThat(plain.sparseTable("rows").pull(keysBelow(2))).containsOnly(step - step % 5);
        assertThat(weightsOf(plain.denseTable("net"))).containsOnly(step - step % 5);
      }
      assertThat(cluster.requests(1, PS_PUSH_SPARSE_TABLE)).hasSize(3);
      assertThat(cluster.requests(1, PS_PULL_GEO_PARAM)).hasSize(3);
      assertThat(rows.lookup(new long[] {1, 99})).containsExactly(rowsOf(17, 0));
    }
  }

  /** Paddle's rule for one worker's copy, with momentum as the local optimizer. */
  private static final class Model {
    final float[] local = filled(DIM, 1);
    final float[] old = filled(DIM, 1);
    final float[] velocity = new float[DIM];

    void train(float[] gradients) {
      for (int i = 0; i < DIM; i++) {
        velocity[i] = 0.5f * velocity[i] + gradients[i];
        local[i] -= 0.25f * velocity[i];
      }
    }

    void exchange(float[] server, int workers) {
      for (int i = 0; i < DIM; i++) {
        float delta = (local[i] - old[i]) / workers;
        old[i] += delta;
        server[i] += delta;
        local[i] += server[i] - old[i];
        old[i] = server[i];
      }
    }
  }

  @Test
  void threeWorkersFollowPaddlesFormulaAndLoseNothingAtClose() {
    Optimizer momentum = Optimizer.sgd(0.25f).withMomentum(0.5f);
    Initializer one = Initializer.constant(1);
    SparseTable rows =
        plain.sparseTable(sparse("rows").optimizer(momentum).initializer(one).build());
    DenseTable net =
        plain.denseTable(dense("net", DIM).optimizer(momentum).initializer(one).build());
    List<PsClient> workers =
        IntStream.range(0, 3).mapToObj(rank -> worker(rank, 3, Mode.geo(2))).toList();
    var ownRows = workers.stream().map(ps -> ps.sparseTable("rows")).toList();
    var ownNets = workers.stream().map(ps -> ps.denseTable("net")).toList();
    List<Model> models = Stream.generate(Model::new).limit(3).toList();
    float[] server = filled(DIM, 1);
    Random random = new Random(4);

    for (int step = 1; step <= 11; step++) {
      for (int rank = 0; rank < 3; rank++) {
        float[] gradients = gaussians(random, DIM);
        ownRows.get(rank).push(KEY, gradients);
        ownNets.get(rank).push(gradients);
        workers.get(rank).step();
        Model model = models.get(rank);
        model.train(gradients);
        if (step % 2 == 0) {
          model.exchange(server, 3);
        }

        assertThat(ownRows.get(rank).pull(KEY)).containsExactly(model.local, within(1e-5f));
        assertThat(weightsOf(ownNets.get(rank))).containsExactly(model.local, within(1e-5f));
      }
      assertThat(rows.pull(KEY)).containsExactly(server, within(1e-5f));
      assertThat(weightsOf(net)).containsExactly(server, within(1e-5f));
    }

    workers.forEach(PsClient::close);
    models.forEach(model -> model.exchange(server, 1));
    assertThat(rows.pull(KEY)).containsExactly(server, within(1e-5f));
    assertThat(weightsOf(net)).containsExactly(server, within(1e-5f));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void whatAnExchangeHoldsBackFollowsWithTheNextUnlessItIsAMean(boolean mean) {
    try (PsClient ps = worker(0, 4, Mode.geo(1).withMean(mean))) {
      ps.sparseTable(sparse("rows").build()).push(KEY, rowsOf(-8));
      ps.denseTable(dense("net", DIM).build()).push(rowsOf(-8));

      for (float expected : new float[] {2, mean ? 2 : 8, mean ? 2 : 8}) {
        ps.step();
        assertThat(plain.sparseTable("rows").pull(KEY)).containsOnly(expected);
        assertThat(weightsOf(plain.denseTable("net"))).containsOnly(expected);
      }
    }
  }

  @Test
  void clientsThatWorkAloneEachSeeAllChanges() {
    try (PsClient first = worker(0, 1, Mode.geo(1));
        PsClient second = worker(0, 1, Mode.geo(1))) {
      SparseTable firsts = first.sparseTable(sparse("rows").build());
      SparseTable seconds = second.sparseTable("rows");
      firsts.pull(KEY);
      seconds.pull(KEY);
      plain.sparseTable("rows").push(KEY, rowsOf(-3));
      assertThat(firsts.pull(KEY)).containsOnly(0);

      first.step();
      second.step();

      assertThat(firsts.pull(KEY)).containsOnly(3);
      assertThat(seconds.pull(KEY)).containsOnly(3);
    }
  }

  @Test
  void aLostReplyNeitherRepeatsADeltaNorHidesAChange() {
    try (PsClient ps = cluster.patientClient().retries(5).mode(Mode.geo(1)).build()) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      rows.pull(keysBelow(4));
      rows.push(keysBelow(2), rowsOf(-1, -1));
      plain.sparseTable("rows").push(new long[] {2, 3}, rowsOf(-5, -5));
      for (Proxy proxy : cluster.proxies()) {
        Set<Integer> once =
            new HashSet<>(Set.of(PS_PUSH_SPARSE_TABLE.getNumber(), PS_PULL_GEO_PARAM.getNumber()));
        proxy.treatReplies(request -> once.remove(request.getCmdId()) ? Fate.CUT : Fate.DELIVER);
      }

      ps.step();

      assertThat(cluster.proxies()).allMatch(proxy -> proxy.lostReplies() == 2);
      assertThat(rows.pull(keysBelow(4))).containsExactly(rowsOf(1, 1, 5, 5));
      assertThat(plain.sparseTable("rows").pull(keysBelow(4))).containsExactly(rowsOf(1, 1, 5, 5));
    }
  }

  @Test
  void changesLargerThanAReplyComeInPages() {
    int dim = 1024;
    long[] keys = keysBelow(1300);
    try (PsClient ps = worker(0, 1, Mode.geo(1))) {
      SparseTable rows =
          ps.sparseTable(SparseSpec.builder("rows", dim).optimizer(Optimizer.sum()).build());
      rows.pull(keys);
      float[] values = counting(1, keys.length * dim);
      plain.sparseTable("rows").push(keys, values);

      ps.step();

      assertThat(Arrays.mismatch(rows.pull(keys), values)).isEqualTo(-1);
      assertThat(cluster.requests(0, PS_PULL_GEO_PARAM)).hasSize(2);
    }
  }

  @Test
  void aRateThatAnotherClientSetsHoldsFromTheNextExchange() {
    try (PsClient ps = worker(0, 1, Mode.geo(1))) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      rows.push(KEY, rowsOf(-1));
      plain.sparseTable("rows").setLearningRate(0.25f);
      ps.step();

      rows.push(KEY, rowsOf(-1));

      assertThat(rows.pull(KEY)).containsOnly(1.25f);
    }
  }

  @Test
  void asyncCallsReturnWhileTheServersAreSilent() {
    try (PsClient ps = worker(0, 1, Mode.geo(9))) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      rows.pull(KEY);
      cluster.proxies().forEach(proxy -> proxy.treatReplies(request -> Fate.HOLD));

      assertThat(rows.pushAsync(KEY, rowsOf(-1))).isCompleted();
      var flush = ps.flushAsync();
      cluster.awaitHeld(1);
      var pull = rows.pullAsync(KEY);

      assertThat(flush).isNotDone();
      cluster.release();
      flush.join();
      assertThat(pull.join()).containsOnly(1);
    }
  }

  @Test
  void aLostTableFailsOneStepAndOnlyIfItWasInUse() {
    try (PsClient ps = worker(0, 1, Mode.geo(1))) {
      ps.sparseTable(sparse("own").build()).push(KEY, rowsOf(1));
      ps.denseTable(dense("own-net", DIM).build()).push(rowsOf(1));
      ps.dropTable("own");
      ps.dropTable("own-net");
      ps.step();

      SparseTable theirs = ps.sparseTable(sparse("theirs").build());
      theirs.push(KEY, rowsOf(1));
      ps.sparseTable(sparse("kept").build()).push(KEY, rowsOf(-1));
      plain.dropTable("theirs");

      assertThatThrownBy(ps::step).isInstanceOf(PsTableLostException.class);
      assertThat(plain.sparseTable("kept").pull(KEY)).containsOnly(1);
      ps.step();
      var push = theirs.pushAsync(KEY, rowsOf(1));
      assertThatThrownBy(push::join).hasCauseInstanceOf(PsTableLostException.class);
    }
  }

  @Test
  void aFullServerNamesEveryKeyThatItLeftOutAndGetsAllTheOthers() {
    long[] keys = keysBelow(60_000);
    try (LocalCluster small = LocalCluster.start(1, server -> server.shards(1).memory(1 << 20));
        PsClient ps = PsClient.builder(small.servers()).mode(Mode.geo(1)).build()) {
      SparseTable rows = ps.sparseTable(sparse("rows").build());
      rows.push(keys, filled(keys.length * DIM, -1));

      long[] leftOut = catchThrowableOfType(PsFullException.class, ps::flush).keys();

      float[] values = rows.pull(keys);
      long[] untouched = Arrays.stream(keys).filter(key -> values[(int) key * DIM] == 0).toArray();
      assertThat(leftOut.length).isBetween(20_000, keys.length - 1);
      assertThat(Arrays.mismatch(leftOut, untouched)).isEqualTo(-1);
    }
  }

  @Test
  void tablesWhoseServersMustSeeEveryCallAreRefused() {
    plain.sparseTable(sparse("admitting").admission(Admission.afterSightings(2)).build());
    plain.sparseTable(
        SparseSpec.builder("clicks", DIM).ctr(Ctr.of(CtrRule.naive(1), CtrRule.naive(1))).build());
    try (PsClient ps = worker(0, 1, Mode.geo(1))) {
      for (String name : List.of("admitting", "clicks")) {
        assertThatIllegalArgumentException()
            .isThrownBy(() -> ps.sparseTable(name))
            .withMessageContainingAll(name, "another mode");
      }
    }
  }

  private PsClient worker(int rank, int count, Mode mode) {
    return cluster.patientClient().worker(rank, count).mode(mode).build();
  }

  private int requests() {
    return Arrays.stream(PsCmdID.values())
        .mapToInt(command -> cluster.requests(1, command).size())
        .sum();
  }
}
