package io.ps4j.cli;

import io.ps4j.server.Limits;
import io.ps4j.server.PsServer;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code serve} that bound what callers can take. */
final class LimitOptions {
  @Option(
      names = "--max-message",
      paramLabel = "SIZE",
      converter = Sizes.class,
      description = "The largest request or reply, from 8m. Default: 256m, which is the most.")
  private @Nullable Long messageBytes;

  @Option(
      names = "--max-decompressed",
      paramLabel = "SIZE",
      converter = Sizes.class,
      description =
          "The most that a request may decompress to, from 8m. Default: 32m, which is the most.")
  private @Nullable Long decompressedBytes;

  @Option(
      names = "--max-dim",
      paramLabel = "N",
      description = "The widest row of a new sparse table. Default: 65536, which is the most.")
  private @Nullable Integer dim;

  @Option(
      names = "--max-tables",
      paramLabel = "N",
      description = "The most tables that callers may create. Default: 10000.")
  private @Nullable Integer tables;

  @Option(
      names = "--max-workers",
      paramLabel = "N",
      description =
          "The most ranks of all running jobs together. Default: 65536, which is the most.")
  private @Nullable Integer workers;

  @Option(
      names = "--max-connections",
      paramLabel = "N",
      description = "The most connections, of clients and other servers. Default: 16384.")
  private @Nullable Integer connections;

  @Option(
      names = "--max-in-flight",
      paramLabel = "SIZE",
      converter = Sizes.class,
      description =
          "The most bytes of unanswered requests and unread replies. Default: a quarter of the heap, and at least 8m.")
  private @Nullable Long bytesInFlight;

  @Option(
      names = "--max-in-flight-per-client",
      paramLabel = "SIZE",
      converter = Sizes.class,
      description = "The same for one client. Default: half of that.")
  private @Nullable Long bytesInFlightPerClient;

  @Option(
      names = "--max-staged",
      paramLabel = "SIZE",
      converter = Sizes.class,
      description =
          "The most bytes that wait for synchronous rounds and collectives. Default: half of the heap that tables do not use.")
  private @Nullable Long stagedBytes;

  @Option(
      names = "--stall-timeout",
      paramLabel = "DURATION",
      converter = Durations.class,
      description =
          "How long a client may leave a request half sent or a reply unread. Default: 2m.")
  private @Nullable Duration stallTimeout;

  void applyTo(PsServer.Builder builder) {
    Limits limits = Limits.defaults();
    limits = messageBytes == null ? limits : limits.withMaxMessageBytes(messageBytes);
    limits =
        decompressedBytes == null ? limits : limits.withMaxDecompressedBytes(decompressedBytes);
    limits = dim == null ? limits : limits.withMaxDim(dim);
    limits = tables == null ? limits : limits.withMaxTables(tables);
    limits = workers == null ? limits : limits.withMaxWorkers(workers);
    limits = connections == null ? limits : limits.withMaxConnections(connections);
    limits = bytesInFlight == null ? limits : limits.withMaxBytesInFlight(bytesInFlight);
    limits =
        bytesInFlightPerClient == null
            ? limits
            : limits.withMaxBytesInFlightPerClient(bytesInFlightPerClient);
    limits = stagedBytes == null ? limits : limits.withMaxStagedBytes(stagedBytes);
    limits = stallTimeout == null ? limits : limits.withStallTimeout(stallTimeout);
    builder.limits(limits);
  }
}
