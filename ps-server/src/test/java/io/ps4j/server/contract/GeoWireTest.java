package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.DIM;
import static io.ps4j.server.contract.Fixtures.affine;
import static io.ps4j.server.contract.Fixtures.counting;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.eventually;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.ps4j.client.DenseTable;
import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsFullException;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.GeoRequest;
import io.ps4j.proto.v1.GeoResponse;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The geo commands, as a plain stub meets them. */
class GeoWireTest {
  private static final int PULL_GEO = 24;
  private static final int TRACK_GEO = 1015;
  private static final long[] FIVE_KEYS = keysBelow(5);

  private final LocalCluster cluster = LocalCluster.start(1, server -> server.shards(2));
  private final PsClient ps = PsClient.connect(cluster.servers());
  private final PlainStub stub = new PlainStub(cluster.server(0));

  @AfterEach
  void stop() {
    stub.close();
    ps.close();
    cluster.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void scenario5FromAPlainStub(boolean tracked) {
    int table = ps.sparseTable(paddlesTable()).id();
    if (tracked) {
      stub.succeed(track(table, 0, 2));
    }
    stub.succeed(PlainStub.setSparse(table, FIVE_KEYS, new float[50]));
    assertThat(stub.read(PlainStub.pullSparse(table, FIVE_KEYS))).containsOnly(0);
    assertThat(pullGeo(table, 0, 10)).hasSize(tracked ? 0 : 5);

    inParallel(
        2,
        trainer ->
            stub.succeed(
                PlainStub.pushSparse(table, FIVE_KEYS, ramp(trainer)).setClientId(trainer)));

    for (int trainer = 0; trainer < 2; trainer++) {
      Map<Long, float[]> changed = pullGeo(table, trainer, 10);
      assertThat(changed).containsOnlyKeys(0L, 1L, 2L, 3L, 4L);
      changed.forEach(
          (key, row) ->
              assertThat(row)
                  .containsExactly(
                      affine(counting(10 * key.intValue(), 10), 0.2f, 5), within(1e-5f)));
      assertThat(pullGeo(table, trainer, 10)).isEmpty();
    }
  }

  @Test
  void scenario5ThroughTheClient() {
    ps.sparseTable(paddlesTable()).set(FIVE_KEYS, new float[50]);
    try (PsClient first = geoWorker(0);
        PsClient second = geoWorker(1)) {
      List<PsClient> trainers = List.of(first, second);
      var tables = trainers.stream().map(trainer -> trainer.sparseTable("geo")).toList();
      tables.forEach(table -> assertThat(table.pull(FIVE_KEYS)).containsOnly(0));

      inParallel(
          2,
          trainer -> {
            tables.get(trainer).push(FIVE_KEYS, ramp(trainer));
            trainers.get(trainer).step(); // half of it
            trainers.get(trainer).step(); // the rest
            return trainer;
          });
      trainers.forEach(PsClient::step);

      for (SparseTable table : tables) {
        assertThat(table.pull(FIVE_KEYS))
            .containsExactly(affine(counting(0, 50), 0.2f, 5), within(1e-5f));
      }
    }
  }

  @Test
  void aDeltaPassesTheOptimizerBy() {
    SparseTable rows =
        ps.sparseTable(
            sparse("rows")
                .optimizer(Optimizer.adagrad(1))
                .initializer(Initializer.constant(1))
                .build());
    DenseTable net = ps.denseTable(dense("net", DIM).optimizer(Optimizer.adagrad(1)).build());

    stub.succeed(PlainStub.pushSparse(rows.id(), new long[] {7, 7}, rowsOf(2, 3)).setAsDelta(true));
    stub.succeed(PlainStub.pushDense(net.id(), rowsOf(6)).setAsDelta(true));

    assertThat(rows.pull(new long[] {7})).containsOnly(6);
    assertThat(weightsOf(net)).containsOnly(6);
    rows.push(new long[] {7}, rowsOf(1));
    assertThat(rows.pull(new long[] {7})).containsExactly(rowsOf(5), within(1e-6f));
  }

  @Test
  void aWorkerThatFallsFarBehindIsSentEveryRowInPages() {
    SparseTable rows = ps.sparseTable(sparse("rows").build());
    rows.pull(keysBelow(100_000));
    stub.succeed(track(rows.id(), 0, 1));
    rows.push(keysBelow(90_000), filled(90_000 * DIM, -1));

    Map<Long, float[]> first = pullGeo(rows.id(), 0, DIM);
    Map<Long, float[]> all = new TreeMap<>(first);
    all.putAll(pullGeo(rows.id(), 0, DIM));

    assertThat(first.size()).isLessThan(100_000);
    assertThat(all.size()).isEqualTo(100_000);
    assertThat(all.values().stream().filter(row -> row[0] == 1).count()).isEqualTo(90_000);
    rows.push(new long[] {3}, rowsOf(1));
    assertThat(pullGeo(rows.id(), 0, DIM)).containsOnlyKeys(3L);
  }

  @Test
  void thePagesEndThoughOthersKeepPushing() {
    int dim = SparseSpec.MAX_DIM; // seven rows a page
    SparseTable rows =
        ps.sparseTable(SparseSpec.builder("rows", dim).optimizer(Optimizer.sum()).build());
    stub.succeed(track(rows.id(), 0, 1));
    Set<Long> told = new HashSet<>();

    for (boolean more : List.of(true, false)) {
      rows.push(keysBelow(10), new float[10 * dim]);
      PsResponseMessage reply = stub.succeed(PlainStub.command(PULL_GEO, rows.id()));
      told.addAll(rowsIn(reply, dim).keySet());
      assertThat(reply.getData())
          .isEqualTo(GeoResponse.newBuilder().setMore(more).build().toByteString());
    }

    assertThat(told).hasSize(10);
  }

  @Test
  void aWorkerThatClosesLeavesNoSetBehind() {
    SparseTable rows = ps.sparseTable(sparse("rows").build());
    rows.pull(FIVE_KEYS);
    try (PsClient worker = geoWorker(0)) {
      worker.sparseTable("rows").pull(FIVE_KEYS);
      assertThat(pullGeo(rows.id(), 0, DIM)).isEmpty();
    }

    // Only a worker that the server does not know is sent rows that nobody has pushed to.
    eventually().until(() -> pullGeo(rows.id(), 0, DIM).size() == 5);
  }

  @Test
  void endingTheSetsGivesTheirMemoryBack() {
    try (LocalCluster small = LocalCluster.start(1, server -> server.shards(1).memory(4 << 20));
        PsClient client = PsClient.connect(small.servers());
        PlainStub caller = new PlainStub(small.server(0))) {
      SparseTable rows = client.sparseTable(sparse("rows").build());
      caller.succeed(track(rows.id(), 0, 64));
      rows.push(keysBelow(1000), new float[1000 * DIM]);
      var large = dense("large", 600_000).build();
      assertThatThrownBy(() -> client.denseTable(large)).isInstanceOf(PsFullException.class);

      IntStream.range(0, 64).forEach(rank -> caller.succeed(track(rows.id(), rank, 0)));

      assertThat(client.denseTable(large).length()).isEqualTo(600_000);
    }
  }

  @Test
  void badRequestsAreRefusedWithTheirCause() {
    int rows = ps.sparseTable(sparse("rows").build()).id();
    int net = ps.denseTable(dense("net", DIM).build()).id();
    var longName = GeoRequest.newBuilder().setJob("j".repeat(2000)).build().toByteString();

    assertThat(stub.refuse(track(rows, 2, 2))).contains("client_id 2");
    assertThat(stub.refuse(track(rows, 0, -1))).contains("at most 4096, got 4294967295");
    assertThat(stub.refuse(PlainStub.command(PULL_GEO, rows).setClientId(-1)))
        .contains("client_id");
    assertThat(stub.refuse(PlainStub.command(PULL_GEO, rows).setData(longName))).contains("job");
    assertThat(stub.refuse(PlainStub.command(PULL_GEO, rows).setData(PlainStub.u32(-1))))
        .contains("data");
    assertThat(stub.refuse(PlainStub.command(PULL_GEO, net))).contains("net");
  }

  private static SparseSpec paddlesTable() {
    return SparseSpec.builder("geo", 10)
        .optimizer(Optimizer.sum())
        .initializer(Initializer.constant(1))
        .build();
  }

  private static float[] ramp(int trainer) {
    return affine(counting(50 * trainer, 50), 0.1f, 0);
  }

  private PsClient geoWorker(int rank) {
    return PsClient.builder(cluster.servers()).worker(rank, 2).mode(Mode.geo(1)).build();
  }

  private static PsRequestMessage.Builder track(int table, int rank, int workers) {
    var request = GeoRequest.newBuilder().setWorkers(workers).build();
    return PlainStub.command(TRACK_GEO, table).setClientId(rank).setData(request.toByteString());
  }

  private Map<Long, float[]> pullGeo(int table, int rank, int dim) {
    return rowsIn(stub.succeed(PlainStub.command(PULL_GEO, table).setClientId(rank)), dim);
  }

  private static Map<Long, float[]> rowsIn(PsResponseMessage reply, int dim) {
    ByteBuffer body = PlainStub.littleEndian(reply.getAttachment());
    long[] keys = LongStream.range(0, body.getInt()).map(any -> body.getLong()).toArray();
    var values = body.asFloatBuffer();
    Map<Long, float[]> rows = new TreeMap<>();
    for (long key : keys) {
      float[] row = new float[dim];
      values.get(row);
      rows.put(key, row);
    }
    assertThat(values.remaining()).isZero();
    assertThat(rows.size()).isEqualTo(keys.length);
    return rows;
  }
}
