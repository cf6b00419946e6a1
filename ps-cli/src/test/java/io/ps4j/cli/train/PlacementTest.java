package io.ps4j.cli.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

class PlacementTest {
  private static final String SERVERS = "PADDLE_PSERVERS_IP_PORT_LIST";
  private static final String RANK = "PADDLE_TRAINER_ID";
  private static final String WORKERS = "PADDLE_TRAINERS_NUM";

  private final CommandLine command = new CommandLine(new TrainCommand());

  @Test
  void theOptionComesBeforeTheVariablesAndBothBeforeEmbeddedServers() {
    Map<String, String> launch = Map.of(SERVERS, "127.0.0.1:1", RANK, "2", WORKERS, "3");
    assertThat(Placement.of(command, "127.0.0.1:2", null, null, launch))
        .isEqualTo(new Placement("127.0.0.1:2", 2, 3));
    assertThat(Placement.of(command, null, null, null, launch))
        .isEqualTo(new Placement("127.0.0.1:1", 2, 3));
    assertThat(Placement.of(command, null, null, null, Map.of()))
        .isEqualTo(new Placement(null, 0, 1));
  }

  @Test
  void workersAreThreadsUnlessTheProcessHasARank() {
    assertThat(Placement.of(command, null, null, 4, Map.of()))
        .isEqualTo(new Placement(null, null, 4));
    assertThat(Placement.of(command, null, null, 4, Map.of(RANK, "0", WORKERS, "1")).rank())
        .isNull();
    assertThat(Placement.of(command, "127.0.0.1:1", 3, 4, Map.of(RANK, "0", WORKERS, "2")))
        .isEqualTo(new Placement("127.0.0.1:1", 3, 4));
    assertThat(Placement.of(command, "127.0.0.1:1", null, 4, Map.of(RANK, "0")).rank()).isZero();
    assertThatThrownBy(
            () -> Placement.of(command, "127.0.0.1:1", null, 4, Map.of(RANK, "0", WORKERS, "2")))
        .hasMessageContaining("--workers is 4, but PADDLE_TRAINERS_NUM is 2");
  }

  @Test
  void severalWorkersNeedARankEachAndServersToShare() {
    assertThatThrownBy(() -> Placement.of(command, "127.0.0.1:1", null, null, Map.of(WORKERS, "2")))
        .isInstanceOf(ParameterException.class)
        .hasMessageContaining("PADDLE_TRAINER_ID (unset)");
    assertThatThrownBy(
            () -> Placement.of(command, null, null, null, Map.of(RANK, "0", WORKERS, "2")))
        .isInstanceOf(ParameterException.class)
        .hasMessageContaining("workers must share servers");
  }
}
