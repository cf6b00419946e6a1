package io.ps4j.server.contract;

import static io.ps4j.server.contract.Fixtures.affine;
import static io.ps4j.server.contract.Fixtures.counting;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.keysBelow;
import static io.ps4j.server.contract.PlainStub.command;
import static io.ps4j.server.contract.PlainStub.pullDense;
import static io.ps4j.server.contract.PlainStub.pullSparse;
import static io.ps4j.server.contract.PlainStub.pushDense;
import static io.ps4j.server.contract.PlainStub.pushSparse;
import static io.ps4j.server.contract.PlainStub.setDense;
import static io.ps4j.server.contract.PlainStub.setSparse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.ps4j.proto.v1.CreateTableRequest;
import io.ps4j.proto.v1.PsAdminServiceGrpc;
import io.ps4j.proto.v1.Rule;
import io.ps4j.proto.v1.TableDefinition;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.server.PsServer;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Paddle's service tests from a generated stub, with no Java client anywhere. */
class PlainStubScenariosTest {
  @AutoClose private final PsServer server = PsServer.builder().listen("127.0.0.1:0").start();
  @AutoClose private final PlainStub stub = new PlainStub(server);

  /** brpc_service_dense_sgd_test. Each message has 100 / 1 + 1 floats, the last being padding. */
  @Test
  void denseServiceTakesParamsThenAGradientThenStops() throws InterruptedException {
    int table = createOnes("w", TableDefinition.newBuilder().setLength(100));
    assertArrayEquals(padded(filled(100, 1)), stub.read(pullDense(table, 101)));

    stub.succeed(setDense(table, padded(counting(0, 100))));
    assertArrayEquals(padded(counting(0, 100)), stub.read(pullDense(table, 101)));

    // Paddle's client sends whatever lies past the end of the caller's buffer.
    float[] gradients = filled(101, 1);
    gradients[100] = Float.NaN;
    stub.succeed(pushDense(table, gradients));
    assertArrayEquals(padded(counting(-1, 100)), stub.read(pullDense(table, 101)));

    stub.succeed(command(PlainStub.STOP_SERVER, PlainStub.NO_TABLE));
    server.awaitStop();
  }

  /** brpc_service_sparse_sgd_test, in its early version. */
  @Test
  void sparseServiceTakesParamsThenGradientsThenStops() throws InterruptedException {
    Rule.Builder uniform =
        Rule.newBuilder().setName("uniform").putSettings("low", -1).putSettings("high", 1);
    int table = create("w", TableDefinition.newBuilder().setDim(10).setInitializer(uniform));
    long[] keys = keysBelow(10);
    float[] first = stub.read(pullSparse(table, keys));
    assertThat(first).hasSize(100).doesNotHaveDuplicates();

    stub.succeed(setSparse(table, keys, affine(first, 2, 0)));
    assertArrayEquals(affine(first, 2, 0), stub.read(pullSparse(table, keys)));

    stub.succeed(pushSparse(table, keys, filled(100, 1)));
    assertArrayEquals(affine(first, 2, -1), stub.read(pullSparse(table, keys)));
    assertThat(stub.rows(table)).isEqualTo(10);

    stub.succeed(command(PlainStub.STOP_SERVER, PlainStub.NO_TABLE));
    server.awaitStop();
  }

  @Test
  void clearOneSparesTheOtherTablesAndClearAllDoesNot() {
    int first = createOnes("first", TableDefinition.newBuilder().setDim(1));
    int second = createOnes("second", TableDefinition.newBuilder().setDim(1));
    int vector = createOnes("vector", TableDefinition.newBuilder().setLength(2));
    stub.succeed(pullSparse(first, 1, 2, 3));
    stub.succeed(pullSparse(second, 1, 2));
    stub.succeed(setDense(vector, new float[] {5, 6, 0}));

    stub.succeed(command(PlainStub.CLEAR_ONE, first));
    assertThat(List.of(stub.rows(first), stub.rows(second))).containsExactly(0L, 2L);
    assertThat(stub.read(pullDense(vector, 3))).containsExactly(5, 6, 0);

    stub.succeed(command(PlainStub.CLEAR_ALL, PlainStub.NO_TABLE));
    assertThat(stub.rows(second)).isZero();
    assertThat(stub.read(pullDense(vector, 3))).containsExactly(1, 1, 0);
  }

  private int createOnes(String name, TableDefinition.Builder shape) {
    return create(
        name, shape.setInitializer(Rule.newBuilder().setName("constant").putSettings("value", 1)));
  }

  private int create(String name, TableDefinition.Builder table) {
    table.setName(name).setOptimizer(Rule.newBuilder().setName("sgd").putSettings("rate", 1));
    return PsAdminServiceGrpc.newBlockingStub(stub.channel)
        .createTable(
            CreateTableRequest.newBuilder()
                .setTable(TableInfo.newBuilder().setDefinition(table))
                .build())
        .getId();
  }

  private static float[] padded(float[] values) {
    return Arrays.copyOf(values, values.length + 1);
  }
}
