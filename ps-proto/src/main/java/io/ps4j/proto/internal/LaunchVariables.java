package io.ps4j.proto.internal;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Paddle's launch variables. A blank one counts as unset, and an error names the variable. */
public record LaunchVariables(Map<String, String> environment) {
  /** {@code PADDLE_PSERVERS_IP_PORT_LIST}: every server, by rank. */
  public Optional<List<Address>> servers() {
    return read("PADDLE_PSERVERS_IP_PORT_LIST", Address::parseList);
  }

  /** {@code POD_IP} and {@code PADDLE_PORT}; if one is missing, the default address supplies it. */
  public Optional<Address> ownAddress() {
    Optional<String> host =
        read(
            "POD_IP",
            ip -> Address.parse(new Address(ip.replaceAll("[\\[\\]]", ""), 0) + "").host());
    Optional<Integer> port =
        read("PADDLE_PORT", text -> Address.parse("host:" + count(text)).port());
    if (host.isEmpty() && port.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new Address(host.orElse(Address.DEFAULT.host()), port.orElse(Address.DEFAULT.port())));
  }

  /** {@code PADDLE_TRAINER_ID}: this worker's rank. */
  public Optional<Integer> workerRank() {
    return read("PADDLE_TRAINER_ID", LaunchVariables::count);
  }

  /** {@code PADDLE_TRAINERS_NUM}. */
  public Optional<Integer> workerCount() {
    return read("PADDLE_TRAINERS_NUM", LaunchVariables::count);
  }

  private static int count(String text) {
    if (!text.matches("\\d{1,9}")) {
      throw new IllegalArgumentException("'" + text + "' is not a whole number from 0 up");
    }
    return Integer.parseInt(text);
  }

  private <T> Optional<T> read(String name, Function<String, T> parser) {
    String text = environment.getOrDefault(name, "").strip();
    try {
      return text.isEmpty() ? Optional.empty() : Optional.of(parser.apply(text));
    } catch (IllegalArgumentException bad) {
      throw new IllegalArgumentException(name + ": " + bad.getMessage(), bad);
    }
  }
}
