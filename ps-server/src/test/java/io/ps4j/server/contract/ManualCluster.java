package io.ps4j.server.contract;

import io.ps4j.server.PsServer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Servers at fixed addresses, which a test starts, stops and restarts one by one. */
final class ManualCluster implements AutoCloseable {
  private final List<ReservedPort> ports;
  private final UnaryOperator<PsServer.Builder> settings;
  private final Map<Integer, PsServer> running = new HashMap<>();

  ManualCluster(int size) {
    this(size, builder -> builder);
  }

  ManualCluster(int size, UnaryOperator<PsServer.Builder> settings) {
    this.ports = Stream.generate(ReservedPort::new).limit(size).toList();
    this.settings = settings;
  }

  String address(int rank) {
    return ports.get(rank).address();
  }

  String servers() {
    return ports.stream().map(ReservedPort::address).collect(Collectors.joining(","));
  }

  ManualCluster startAll() {
    IntStream.range(0, ports.size()).forEach(this::start);
    return this;
  }

  void start(int rank) {
    var builder = PsServer.builder().listen(ports.get(rank).handOver()).cluster(servers());
    running.put(rank, settings.apply(builder).start());
  }

  PsServer server(int rank) {
    return running.get(rank);
  }

  void restart(int rank) {
    running.remove(rank).close();
    start(rank);
  }

  @Override
  public void close() {
    running.values().forEach(PsServer::close);
    ports.forEach(ReservedPort::close);
  }
}
