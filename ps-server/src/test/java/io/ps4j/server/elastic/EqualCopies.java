package io.ps4j.server.elastic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.ps4j.client.internal.ReplicaCheck;
import java.time.Duration;

/** Compares a cluster's copies, once every server knows its place in the chains. */
public final class EqualCopies {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private EqualCopies() {}

  /** Copies that differ fail it at once. */
  public static void awaitIn(String servers, int shards) {
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .until(
            () -> {
              ReplicaCheck check = ReplicaCheck.of(servers, PATIENCE);
              assertThat(check.different()).isEmpty();
              return check.unsettled().isEmpty() && check.equal().size() == shards;
            });
  }
}
