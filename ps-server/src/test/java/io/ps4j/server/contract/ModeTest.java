package io.ps4j.server.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.ps4j.client.Mode;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class ModeTest {
  private static final Duration TEN_MS = Duration.ofMillis(10);

  @Test
  void asyncStartsFromPaddlesDefaults() {
    Mode spelledOut =
        Mode.async()
            .withSparseMerging(12, TEN_MS)
            .withDenseMerging(12, TEN_MS)
            .withMaxQueuedCalls(13)
            .withPullDenseLimit(12)
            .withMean(false);

    assertThat(Mode.async()).isEqualTo(spelledOut).hasSameHashCodeAs(spelledOut);
  }

  @Test
  void everySettingMakesAnotherMode() {
    Mode async = Mode.async();

    assertThat(
            List.of(
                async,
                async.withSparseMerging(2, TEN_MS),
                async.withDenseMerging(2, TEN_MS),
                async.withMaxQueuedCalls(2),
                async.withMergeThreads(2),
                async.withPullDenseLimit(2),
                async.withMean(true),
                Mode.halfAsync(),
                Mode.halfAsync().withThreads(2),
                Mode.halfAsync().withMean(true),
                Mode.halfAsync().withThreads(2).withMean(true),
                Mode.geo(1),
                Mode.geo(2),
                Mode.geo(2).withMean(true),
                Mode.sync(),
                Mode.sync().withMean(true),
                Mode.boundedStaleness(0),
                Mode.direct()))
        .doesNotHaveDuplicates();
  }

  @Test
  void aValueOutOfRangeIsRefusedAndShown() {
    refuses(() -> Mode.geo(0), "got 0");
    refuses(() -> Mode.boundedStaleness(-1), "got -1");
    refuses(() -> Mode.halfAsync().withThreads(0), "got 0");
    refuses(() -> Mode.async().withSparseMerging(0, TEN_MS), "got 0");
    refuses(() -> Mode.async().withSparseMerging(1, Duration.ofDays(1)), "got PT24H");
    refuses(() -> Mode.async().withDenseMerging(1, TEN_MS.negated()), "got PT-0.01S");
    refuses(() -> Mode.async().withMaxQueuedCalls(0), "got 0");
    refuses(() -> Mode.async().withMergeThreads(0), "got 0");
    refuses(() -> Mode.async().withPullDenseLimit(-1), "got -1");
  }

  @Test
  void aSettingOfAnotherModeIsRefused() {
    refuses(() -> Mode.direct().withMean(true), "direct has no setting for a mean");
    refuses(() -> Mode.boundedStaleness(1).withMean(true), "a mean");
    refuses(() -> Mode.async().withThreads(2), "async has no setting for threads");
    refuses(() -> Mode.sync().withSparseMerging(2, TEN_MS), "merging");
    refuses(() -> Mode.halfAsync().withDenseMerging(2, TEN_MS), "merging");
    refuses(() -> Mode.halfAsync().withMergeThreads(2), "merge threads");
    refuses(() -> Mode.geo(2).withMaxQueuedCalls(2), "queued calls");
    refuses(() -> Mode.geo(2).withPullDenseLimit(2), "dense pulls");
  }

  private static void refuses(ThrowingCallable call, String ending) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageEndingWith(ending);
  }
}
