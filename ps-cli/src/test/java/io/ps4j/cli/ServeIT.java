package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.SparseTable;
import io.ps4j.table.SparseSpec;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServeIT {
  private static final SparseSpec COUNTS = SparseSpec.builder("counts", 1).build();

  @Test
  void reportsThePortThatTheSystemChoseAndRunsVectorKernels() {
    try (Ps4jProcess server = serve(Map.of(), "127.0.0.1:0")) {
      String address = server.awaitReady();

      assertThat(address).matches("127\\.0\\.0\\.1:[1-9]\\d+");
      try (PsClient ps = PsClient.connect(address)) {
        assertThat(ps.status().servers().get(0).kernels()).isEqualTo("vector");
      }
    }
  }

  @Test
  void aTakenPortIsOneLineAndExitStatusOne() {
    try (var cluster = ServerProcesses.start(1)) {
      var second = Ps4jProcess.run("serve", "--listen", cluster.address(0));

      assertThat(second.exitCode()).isEqualTo(1);
      assertThat(second.err().lines().filter(line -> !line.contains("incubator")))
          .singleElement()
          .asString()
          .contains("cannot listen on " + cluster.address(0));
    }
  }

  @Test
  void aKilledServerRestartsOnItsPortAndDoesNotPassOffFreshRows() {
    try (var cluster = ServerProcesses.start(1);
        PsClient ps = PsClient.connect(cluster.servers())) {
      SparseTable counts = ps.sparseTable(COUNTS);
      counts.push(new long[] {1}, new float[] {5});
      cluster.process(0).close();

      try (Ps4jProcess again = serve(Map.of(), cluster.address(0))) {
        assertThat(again.awaitReady()).isEqualTo(cluster.address(0));
        assertThatExceptionOfType(PsTableLostException.class)
            .isThrownBy(() -> counts.pull(new long[] {1}))
            .withMessageContaining(cluster.address(0));
      }
    }
  }

  @Test
  void sigtermStopsAServerThatHasClients() throws Exception {
    try (var cluster = ServerProcesses.start(1);
        PsClient ps = PsClient.connect(cluster.servers())) {
      ps.sparseTable(COUNTS).pull(new long[] {1});

      cluster.process(0).signal("TERM");

      assertThat(cluster.process(0).awaitExit().err()).contains("stopped on " + cluster.address(0));
    }
  }

  @Test
  void launchVariablesFormAClusterAndPlaceAWorker() {
    String first = ServerProcesses.freeAddress();
    String second = ServerProcesses.freeAddress();
    String list = first + "," + second;
    try (Ps4jProcess zero = Ps4jProcess.start(serverVariables(list, first), "serve");
        Ps4jProcess one = Ps4jProcess.start(serverVariables(list, second), "serve")) {
      assertThat(zero.awaitReady()).isEqualTo(first);
      assertThat(one.awaitReady()).isEqualTo(second);

      var variables =
          Map.of(
              "PADDLE_PSERVERS_IP_PORT_LIST", list,
              "PADDLE_TRAINER_ID", "2",
              "PADDLE_TRAINERS_NUM", "3");
      try (Ps4jProcess worker = Ps4jProcess.startJava(variables, Worker.class.getName())) {
        assertThat(worker.awaitExit().out().strip())
            .isEqualTo("2 of 3 on [" + first + ", " + second + "]");
      }
    }
  }

  @Test
  void flagsOverrideLaunchVariables() {
    String address = ServerProcesses.freeAddress();
    var variables = serverVariables("127.0.0.1:1,127.0.0.1:2", "127.0.0.1:1");
    try (Ps4jProcess server =
        Ps4jProcess.start(variables, "serve", "--listen", address, "--cluster", address)) {
      assertThat(server.awaitReady()).isEqualTo(address);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--listen 0.0.0.0:0 | --insecure",
        "--listen ::1:7070 | [::1]:7070",
        "--listen 127.0.0.1:1 --cluster 127.0.0.1:2,127.0.0.1:3 | is not in the cluster's list",
        "--listen 127.0.0.1:0 --shards 0 | got 0",
        "--memory lots | like 256MB",
        "--listen 127.0.0.1:0 --memory 256 | at least 1 MiB",
        "--checkpoint-every 10m | need --checkpoint-dir",
        "--listen 127.0.0.1:0 --checkpoint-dir ../up | another --data-dir",
        "--lisen 127.0.0.1:0 | --listen"
      })
  void wrongUsageIsExitStatusTwoWithAdvice(String arguments, String advice) {
    var result = Ps4jProcess.run(("serve " + arguments).split(" "));

    assertThat(result.exitCode()).isEqualTo(2);
    assertThat(result.err()).contains(advice).doesNotContain("\tat ");
    assertThat(result.out()).isEmpty();
  }

  private static Ps4jProcess serve(Map<String, String> environment, String address) {
    return Ps4jProcess.start(environment, "serve", "--listen", address);
  }

  private static Map<String, String> serverVariables(String list, String own) {
    String[] parts = own.split(":");
    return Map.of(
        "PADDLE_PSERVERS_IP_PORT_LIST", list, "POD_IP", parts[0], "PADDLE_PORT", parts[1]);
  }

  static final class Worker {
    private Worker() {}

    public static void main(String[] arguments) {
      try (PsClient ps = PsClient.fromEnvironment()) {
        System.out.println(ps.rank() + " of " + ps.workerCount() + " on " + ps.servers());
      }
    }
  }
}
