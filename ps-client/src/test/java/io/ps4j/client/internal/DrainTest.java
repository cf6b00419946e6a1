package io.ps4j.client.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.ps4j.client.DrainOptions;
import io.ps4j.client.PsClient;
import io.ps4j.client.internal.ScriptedCluster.Received;
import io.ps4j.proto.v1.DrainRequest;
import io.ps4j.proto.v1.ServerEntry.State;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DrainTest {
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final ScriptedCluster cluster = new ScriptedCluster(3);
  private final PsClient ps = PsClient.builder(cluster.address(0)).timeout(PATIENCE).build();

  @AfterEach
  void close() {
    ps.close();
    cluster.close();
  }

  @Test
  void forceIsAskedForAgainOnceADeadServerCountsAsDown() throws Exception {
    cluster.kill(2);
    CompletableFuture<Void> drain = drainOfAServerThatGoesDown(true);

    Received again = cluster.next();
    leave();
    again.answer(cluster.topology());

    assertThat(DrainRequest.parseFrom(again.request().getData()))
        .isEqualTo(DrainRequest.newBuilder().setRank(2).setForce(true).build());
    assertThat(drain).succeedsWithin(PATIENCE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aServerThatAnsweredAtFirstIsWaitedFor(boolean force) throws Exception {
    CompletableFuture<Void> drain = drainOfAServerThatGoesDown(force);

    int polls = cluster.polls.get();
    await().atMost(PATIENCE).until(() -> cluster.polls.get() > polls + 3);
    leave();

    assertThat(drain).succeedsWithin(PATIENCE);
    assertThat(cluster.hasMore()).isFalse();
  }

  private CompletableFuture<Void> drainOfAServerThatGoesDown(boolean force)
      throws InterruptedException {
    var drain = ps.drainAsync(cluster.address(2), DrainOptions.defaults().withForce(force));
    Received first = cluster.next();
    cluster.change(next -> next.getServersBuilder(2).setDraining(true));
    first.answer(cluster.topology());
    cluster.change(next -> next.getServersBuilder(2).setState(State.DOWN));
    return drain;
  }

  private void leave() {
    cluster.change(
        next -> {
          next.getChainsBuilder(2).setCopies(0, 0);
          next.getServersBuilder(2).setState(State.LEFT).setDraining(false);
        });
  }
}
