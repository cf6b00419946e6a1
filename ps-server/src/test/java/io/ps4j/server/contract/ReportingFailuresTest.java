package io.ps4j.server.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.PsClient;
import io.ps4j.client.PsTableLostException;
import io.ps4j.client.SparseTable;
import io.ps4j.server.LocalCluster;
import io.ps4j.table.SparseSpec;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A failed async push reaches whoever counts on it. */
class ReportingFailuresTest {
  @AutoClose private final LocalCluster cluster = LocalCluster.start(1);
  private final PsClient ps = PsClient.connect(cluster.servers());
  private final SparseTable dropped = ps.sparseTable(SparseSpec.builder("rows", 1).build());

  @Test
  void anotherThreadsFlushDoesNotHideAFailureFromTheThreadThatPushed() {
    failingPush();

    assertThatThrownBy(CompletableFuture.runAsync(ps::flush)::join)
        .hasCauseInstanceOf(PsTableLostException.class);
    assertThatCode(CompletableFuture.runAsync(ps::flush)::join).doesNotThrowAnyException();
    assertThatThrownBy(ps::flush).isInstanceOf(PsTableLostException.class);
    assertThatCode(ps::flush).doesNotThrowAnyException();
    assertThatCode(ps::close).doesNotThrowAnyException();
  }

  @Test
  void closeReportsAFailureWhoseOnlyCallbackIsForSuccess() {
    failingPush().thenRun(() -> {});

    assertThatThrownBy(ps::close).isInstanceOf(PsTableLostException.class);
  }

  @Test
  void closeLeavesOutAFailureThatAHandlerFurtherOnHasSeen() {
    var seen = new CompletableFuture<Throwable>();
    failingPush().thenRun(() -> {}).whenComplete((any, failure) -> seen.complete(failure));

    assertThat(seen.join()).hasCauseInstanceOf(PsTableLostException.class);
    assertThatCode(ps::close).doesNotThrowAnyException();
  }

  private CompletableFuture<Void> failingPush() {
    ps.dropTable("rows");
    return dropped.pushAsync(new long[] {1}, new float[] {1});
  }
}
