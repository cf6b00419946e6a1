package io.ps4j.server.internal.watch;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.distribution.HistogramSnapshot;
import io.ps4j.client.internal.Metering;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * The requests since the server started, for the status page.
 *
 * @param bucketSeconds the upper bounds of the series' histograms
 * @param refusals by kind
 */
public record RequestCounts(
    List<Double> bucketSeconds, List<Series> series, Map<String, Long> refusals) {
  /**
   * Those of one command on one table.
   *
   * @param buckets how many took no longer than each bound
   */
  public record Series(
      String command, String table, long count, long received, long sent, List<Long> buckets) {}

  /** The registry must count from the start, as that for Prometheus does. */
  static RequestCounts in(MeterRegistry registry) {
    Map<List<Tag>, Long> received = counts(registry, RequestMeters.RECEIVED);
    Map<List<Tag>, Long> sent = counts(registry, RequestMeters.SENT);
    return new RequestCounts(
        Arrays.stream(Metering.buckets()).map(bound -> bound.toNanos() / 1e9).toList(),
        registry.find(RequestMeters.REQUESTS).timers().stream()
            .map(timer -> seriesOf(timer, received, sent))
            .toList(),
        registry.find(RequestMeters.REFUSALS).counters().stream()
            .collect(Collectors.toMap(one -> tag(one, "kind"), RequestCounts::countOf)));
  }

  private static Series seriesOf(
      Timer timer, Map<List<Tag>, Long> received, Map<List<Tag>, Long> sent) {
    HistogramSnapshot snapshot = timer.takeSnapshot();
    List<Tag> tags = timer.getId().getTags();
    return new Series(
        tag(timer, "command"),
        tag(timer, "table"),
        snapshot.count(),
        received.getOrDefault(tags, 0L),
        sent.getOrDefault(tags, 0L),
        Arrays.stream(snapshot.histogramCounts()).map(bucket -> (long) bucket.count()).toList());
  }

  private static Map<List<Tag>, Long> counts(MeterRegistry registry, String name) {
    return registry.find(name).counters().stream()
        .collect(Collectors.toMap(one -> one.getId().getTags(), RequestCounts::countOf));
  }

  private static long countOf(Counter counter) {
    return (long) counter.count();
  }

  private static String tag(Meter meter, String key) {
    return Objects.requireNonNull(meter.getId().getTag(key));
  }
}
