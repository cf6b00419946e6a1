package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.affine;
import static io.ps4j.server.contract.Fixtures.counting;
import static io.ps4j.server.contract.Fixtures.dense;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.rowsOf;
import static io.ps4j.server.contract.Fixtures.sparse;
import static io.ps4j.server.contract.Fixtures.weightsOf;
import static io.ps4j.server.contract.PlainStub.command;
import static io.ps4j.server.contract.PlainStub.f32;
import static io.ps4j.server.contract.PlainStub.floatsIn;
import static io.ps4j.server.contract.PlainStub.pullDense;
import static io.ps4j.server.contract.PlainStub.pullSparse;
import static io.ps4j.server.contract.PlainStub.pushDense;
import static io.ps4j.server.contract.PlainStub.pushSparse;
import static io.ps4j.server.contract.PlainStub.setDense;
import static io.ps4j.server.contract.PlainStub.setSparse;
import static io.ps4j.server.contract.PlainStub.u32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import com.google.protobuf.ByteString;
import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.SparseTable;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsServiceGrpc;
import io.ps4j.server.LocalCluster;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a server makes of requests that no Java client has sorted, routed or checked. */
class PlainStubRequestsTest {
  private static final int ROWS = 0;
  private static final int VECTOR = 1;
  private static final long[] OWN_KEYS = {2, 4};

  @AutoClose private static final LocalCluster CLUSTER = LocalCluster.start(2);
  @AutoClose private static final PsClient PS = PsClient.connect(CLUSTER.servers());
  @AutoClose private static final PlainStub STUB = new PlainStub(CLUSTER.server(0));

  private final SparseTable rows = PS.sparseTable(sparse("rows").build());
  private final DenseTable vector = PS.denseTable(dense("vector", 10).build());

  @BeforeEach
  void startAfresh() {
    assertThat(List.of(rows.id(), vector.id())).containsExactly(ROWS, VECTOR);
    PS.clearAll();
  }

  @Test
  void keysMayBeUnsortedAndRepeated() {
    long[] keys = {70, 6, -2, 70, 0, 6, 70};

    STUB.succeed(pushSparse(ROWS, keys, rowsOf(1, 2, 4, 8, 16, 32, 64)));

    float[] expected = rowsOf(-73, -34, -4, -73, -16, -34, -73);
    assertArrayEquals(expected, STUB.read(pullSparse(ROWS, keys)));
    assertArrayEquals(expected, rows.pull(keys));
    assertThat(STUB.rows(ROWS)).isEqualTo(4);
  }

  @Test
  void repeatedKeyInAParamPushGetsItsLastRow() {
    STUB.succeed(setSparse(ROWS, new long[] {8, 2, 8}, rowsOf(1, 2, 3)));

    assertArrayEquals(rowsOf(2, 3), rows.pull(new long[] {2, 8}));
  }

  @Test
  void pushThatIsSentTwiceCountsTwice() {
    STUB.succeed(pushSparse(ROWS, OWN_KEYS, rowsOf(1, 1)));
    STUB.succeed(pushSparse(ROWS, OWN_KEYS, rowsOf(1, 1)));

    assertThat(rows.pull(OWN_KEYS)).containsOnly(-2);
  }

  @Test
  void emptyPushDoesNothingAndSucceeds() {
    STUB.succeed(command(PlainStub.PUSH_SPARSE, ROWS));
    STUB.succeed(command(PlainStub.PUSH_SPARSE, ROWS).addParams(u32(0)));
    STUB.succeed(command(PlainStub.PUSH_DENSE, VECTOR));

    assertThat(STUB.read(pullSparse(ROWS))).isEmpty();
    assertNothingChanged();
  }

  /** With 2 elements the last server has only padding; a million are spread over many shards. */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 10, 11, 1_000_000})
  void stubsAndTheClientAgreeOnDenseSlices(int length) {
    DenseTable table = PS.denseTable(dense("slices-" + length, length).build());
    int slice = length / 2 + 1;
    float[] padded = Arrays.copyOf(counting(1, length), 2 * slice);
    table.set(counting(1, length));

    for (int rank = 0; rank < 2; rank++) {
      try (PlainStub stub = new PlainStub(CLUSTER.server(rank))) {
        float[] own = Arrays.copyOfRange(padded, rank * slice, (rank + 1) * slice);
        assertArrayEquals(own, stub.read(pullDense(table.id(), slice)));
        stub.succeed(pushDense(table.id(), affine(own, 2, 0)));
      }
    }

    assertArrayEquals(affine(counting(1, length), -1, 0), weightsOf(table));
  }

  static Stream<Arguments> badRequests() {
    var push = pushSparse(ROWS, OWN_KEYS, rowsOf(1, 1));
    var pull = pullSparse(ROWS, OWN_KEYS);
    long[] foreign = {4, 2, 77};
    float[] infinite = {1, 1, 1, Float.POSITIVE_INFINITY, 1, 1};
    return Stream.of(
        bad("pull of another server's key", pullSparse(ROWS, foreign), "key 77", "server 1"),
        bad("push of another server's key", pushSparse(ROWS, foreign, rowsOf(1, 1, 1)), "key 77"),
        bad("set of another server's key", setSparse(ROWS, foreign, rowsOf(1, 1, 1)), "key 77"),
        bad("push with too high a count", push.clone().setParams(0, u32(3)), "72", "48"),
        bad("push with too low a count", push.clone().setParams(0, u32(1)), "24", "48"),
        bad("push with the highest count", push.clone().setParams(0, u32(-1)), "4294967295"),
        bad("push whose size wraps around", push.clone().setParams(0, u32((1 << 29) + 2)), "48"),
        bad("push of short rows", pushSparse(ROWS, OWN_KEYS, filled(6, 1)), "48", "40"),
        bad("push without params", push.clone().clearParams(), "params"),
        bad(
            "push of NaN",
            pushSparse(ROWS, OWN_KEYS, rowsOf(1, Float.NaN)),
            "rows",
            "key 4",
            "NaN"),
        bad("pull with too high a count", pull.clone().setParams(0, u32(3)), "24", "16"),
        bad("pull whose size wraps around", pull.clone().setParams(0, u32((1 << 29) + 2)), "16"),
        bad("pull without keys", pull.clone().clearAttachment(), "attachment"),
        bad("pull without params", pull.clone().clearParams(), "params"),
        bad("pull with a short param", pull.clone().setParams(0, u32(2).substring(0, 2)), "params"),
        bad("dense pull without params", command(PlainStub.PULL_DENSE, VECTOR), "params"),
        bad("dense pull of too few", pullDense(VECTOR, 5), "6 floats", "got 5"),
        bad("dense pull of the highest count", pullDense(VECTOR, -1), "vector"),
        bad("dense push of too few", pushDense(VECTOR, filled(5, 1)), "6 floats", "got 5"),
        bad("dense set of too many", setDense(VECTOR, filled(7, 1)), "6 floats", "got 7"),
        bad("dense push with a wrong count", densePush(u32(6).concat(f32(1, 1))), "28", "12"),
        bad("dense push with half a count", densePush(u32(6).substring(0, 2)), "got 2"),
        bad("dense push of infinity", pushDense(VECTOR, infinite), "vector", "element 3"),
        bad("dense command on a sparse table", pullDense(ROWS, 6), "rows", "sparse"),
        bad("sparse command on a dense table", pullSparse(VECTOR, 2), "vector", "dense"),
        bad("unknown table", pullSparse(99, 2), "99", "rows"),
        bad("no table", pull.clone().clearTableId(), "table_id"),
        bad("command that is not served", command(16, ROWS), "COPY_TABLE", "not served"),
        bad("unknown command", command(777, ROWS), "777", "unknown"));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("badRequests")
  void badRequestIsToldWhyAndChangesNothing(PsRequestMessage.Builder request, String[] words) {
    assertThat(STUB.refuse(request)).contains(words);
    assertNothingChanged();
  }

  @Test
  void badRequestsLeaveAStreamWorking() throws Exception {
    var stream =
        PsServiceGrpc.newBlockingV2Stub(STUB.channel)
            .withDeadlineAfter(Fixtures.LONG_WAIT)
            .stream();

    for (Arguments arguments : badRequests().toList()) {
      var request = (Named<?>) arguments.get()[0];
      stream.write(((PsRequestMessage.Builder) request.getPayload()).build());
      assertThat(stream.read().getErrCode()).as(request.getName()).isEqualTo(-1);
    }
    stream.write(PsRequestMessage.newBuilder().buildPartial()); // lacks the required cmd_id
    assertThat(stream.read().getErrMsg()).contains("cmd_id");

    stream.write(pushSparse(ROWS, OWN_KEYS, rowsOf(1, 2)).build());
    assertThat(stream.read().getErrCode()).isZero();
    stream.write(pullSparse(ROWS, OWN_KEYS).build());
    assertArrayEquals(rowsOf(-1, -2), floatsIn(stream.read().getAttachment()));
    stream.halfClose();
    assertThat(stream.read()).isNull();
  }

  private void assertNothingChanged() {
    assertThat(rows.stats().rows()).isZero();
    assertThat(weightsOf(vector)).containsOnly(0);
  }

  private static PsRequestMessage.Builder densePush(ByteString data) {
    return command(PlainStub.PUSH_DENSE, VECTOR).setData(data);
  }

  private static Arguments bad(String name, PsRequestMessage.Builder request, String... words) {
    return Arguments.of(Named.of(name, request), words);
  }
}
