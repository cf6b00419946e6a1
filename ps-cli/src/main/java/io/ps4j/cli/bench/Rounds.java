package io.ps4j.cli.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Times a workload on ps4j and on the bare socket by turns. */
final class Rounds {
  /** The bare socket moves a larger dense table as chunks of this size, four in flight. */
  private static final int CHUNK_BYTES = 1 << 20;

  private static final int CHUNKS_IN_FLIGHT = 4;

  /** The bare socket's few methods compile at once. */
  private static final double FLOOR_WARMUP_SECONDS = 0.5;

  private static final int PATIENCE_SECONDS = 60;

  private interface Round {
    /** Runs for about this long, and returns each of the workload's figures. */
    double[] run(double seconds) throws IOException;
  }

  private final Settings settings;
  private final Child peer;
  private final List<Workload> warmed = new ArrayList<>();

  Rounds(Settings settings, Child peer) {
    this.settings = settings;
    this.peer = peer;
  }

  List<Comparison> compare(Workload workload, Target.Checked target) throws IOException {
    boolean dense = workload.kind == Workload.Kind.DENSE;
    int keys = dense || workload.kind == Workload.Kind.LATENCY ? 1 : settings.keys();
    int floatBytes = dense ? CHUNK_BYTES : keys * settings.dim() * Float.BYTES;
    int inFlight = workload.denseBytes > CHUNK_BYTES ? CHUNKS_IN_FLIGHT : workload.inFlight;
    List<double[]> ours = new ArrayList<>();
    List<double[]> floors = new ArrayList<>();
    try (var socket =
        new BareSocket(peerAddress(), workload.calls, inFlight, keys * Long.BYTES, floatBytes)) {
      Round ps4j = round(workload, target, workload.inFlight, workload.denseBytes);
      Round floor = withDeadline(round(workload, socket, inFlight, floatBytes));
      boolean isFirst = warmed.stream().noneMatch(workload::isLike);
      ps4j.run(isFirst ? settings.firstWarmupSeconds() : settings.warmupSeconds());
      warmed.add(workload);
      floor.run(Math.min(settings.warmupSeconds(), FLOOR_WARMUP_SECONDS));
      for (int round = 0; round < settings.rounds(); round++) {
        ours.add(ps4j.run(settings.seconds()));
        floors.add(floor.run(settings.seconds()));
      }
    }
    target.check();
    List<String> suffixes =
        workload.kind == Workload.Kind.LATENCY ? List.of("-p50", "-p99") : List.of("");
    List<Comparison> comparisons = new ArrayList<>();
    for (int figure = 0; figure < suffixes.size(); figure++) {
      comparisons.add(
          new Comparison(
              workload + suffixes.get(figure),
              workload.kind.unit,
              series(ours, figure),
              series(floors, figure)));
    }
    return comparisons;
  }

  private Round round(Workload workload, Target target, int inFlight, int callBytes) {
    if (workload.kind == Workload.Kind.LATENCY) {
      return seconds -> {
        long[] nanos = Stopwatch.roundTrips(target, seconds);
        return new double[] {
          Stopwatch.percentile(nanos, 50) / 1e3, Stopwatch.percentile(nanos, 99) / 1e3
        };
      };
    }
    double unitsPerOperation =
        switch (workload.kind) {
          case ROWS -> settings.keys() / 1e6;
          case DENSE -> callBytes / 1e9;
          default -> 1;
        };
    return seconds ->
        new double[] {
          unitsPerOperation * Stopwatch.rate(target, workload.calls, inFlight, seconds)
        };
  }

  /** A blocking channel has no timeout, but ending the peer wakes whoever waits on it. */
  private Round withDeadline(Round round) {
    return seconds -> {
      var done = new CompletableFuture<Boolean>();
      var unused =
          done.orTimeout((long) seconds + PATIENCE_SECONDS, TimeUnit.SECONDS)
              .exceptionally(late -> peer.process().toHandle().destroyForcibly());
      try {
        return round.run(seconds);
      } catch (IOException failure) {
        String cause =
            done.isDone() ? "no answer for " + PATIENCE_SECONDS + " s" : failure.getMessage();
        throw new IOException("lost the echo peer at " + peer.address() + ": " + cause, failure);
      } finally {
        done.complete(true);
      }
    };
  }

  private InetSocketAddress peerAddress() {
    String port = peer.address().substring(peer.address().lastIndexOf(':') + 1);
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
  }

  private static Series series(List<double[]> rounds, int figure) {
    return Series.of(rounds, figures -> figures[figure]);
  }
}
