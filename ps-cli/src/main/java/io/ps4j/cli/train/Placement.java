package io.ps4j.cli.train;

import static java.util.stream.Collectors.joining;

import io.ps4j.proto.internal.Address;
import io.ps4j.proto.internal.LaunchVariables;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;

/**
 * Where this process stands in its job, by {@code --servers} and Paddle's launch variables.
 *
 * @param servers the servers, or null to start embedded ones
 */
record Placement(@Nullable String servers, int rank, int workers) {
  static Placement of(
      CommandLine command, @Nullable String serversOption, Map<String, String> environment) {
    LaunchVariables variables = new LaunchVariables(environment);
    List<Address> servers;
    int workers;
    int rank;
    try {
      servers =
          serversOption == null
              ? variables.servers().orElse(List.of())
              : Address.parseList(serversOption);
      workers = variables.workerCount().orElse(1);
      rank = variables.workerRank().orElse(workers == 1 ? 0 : -1);
    } catch (IllegalArgumentException e) {
      throw new ParameterException(command, e.getMessage(), e);
    }
    if (rank < 0 || rank >= workers) {
      throw new ParameterException(
          command,
          "PADDLE_TRAINER_ID (%s) must be from 0 to PADDLE_TRAINERS_NUM (%d) minus 1"
              .formatted(rank < 0 ? "unset" : rank, workers));
    }
    if (servers.isEmpty() && workers > 1) {
      throw new ParameterException(
          command,
          "PADDLE_TRAINERS_NUM is %d, and workers must share servers: give --servers or set PADDLE_PSERVERS_IP_PORT_LIST"
              .formatted(workers));
    }
    String list = servers.stream().map(Address::toString).collect(joining(","));
    return new Placement(servers.isEmpty() ? null : list, rank, workers);
  }
}
