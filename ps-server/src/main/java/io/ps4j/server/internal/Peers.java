package io.ps4j.server.internal;

import io.ps4j.client.internal.ClientSettings;
import io.ps4j.client.internal.Cluster;
import io.ps4j.client.internal.JobClient;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.JobStatus;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Passes job requests to any server of the cluster, this one too. Thread-safe. */
final class Peers {
  private static final Duration TIMEOUT = Duration.ofSeconds(20);
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(3);
  private static final int RETRIES = 3;

  private final Shards shards;
  private final Jobs own;
  private final Credentials credentials;
  private final @Nullable JobLines lines;
  private @Nullable Cluster others;
  private boolean closed;

  /** {@code replication} is null in a fixed cluster. */
  Peers(Shards shards, Jobs own, @Nullable Replication replication, Credentials credentials) {
    this.credentials = credentials;
    this.shards = shards;
    this.own = own;
    lines = replication == null ? null : new JobLines(replication, TIMEOUT, RETRIES);
  }

  String nameOf(int rank) {
    return "server " + shards.map.servers().get(rank);
  }

  /** Never fails, and is done within the timeout. A server's silence is a status with an error. */
  CompletableFuture<JobStatus> ask(int rank, JobRequest request) {
    try {
      return (rank == shards.rank ? own.ask(request) : askOther(rank, request))
          .exceptionally(Peers::failed);
    } catch (RuntimeException failure) {
      return CompletableFuture.completedFuture(failed(failure));
    }
  }

  void close() {
    Cluster open;
    synchronized (this) {
      closed = true;
      open = others;
    }
    if (open != null) {
      open.abort();
    }
    if (lines != null) {
      lines.close();
    }
  }

  private CompletableFuture<JobStatus> askOther(int rank, JobRequest request) {
    return lines != null ? lines.ask(rank, request) : new JobClient(others()).ask(rank, request);
  }

  private synchronized Cluster others() {
    if (closed) {
      throw new Refusal(ErrorKind.UNREACHABLE, "the server is stopping");
    }
    if (others == null) {
      others =
          Cluster.of(
              shards.map, ClientSettings.forPeers(TIMEOUT, CONNECT_TIMEOUT, RETRIES, credentials));
    }
    return others;
  }

  private static JobStatus failed(Throwable failure) {
    Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
    return JobStatus.newBuilder()
        .setError(String.valueOf(cause == null ? failure : cause.getMessage()))
        .setErrorKind(ErrorKind.UNREACHABLE)
        .build();
  }
}
