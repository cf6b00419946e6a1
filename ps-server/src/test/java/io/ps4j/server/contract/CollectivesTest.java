package io.ps4j.server.contract;

import static io.ps4j.server.contract.Crew.patient;
import static io.ps4j.server.contract.Fixtures.LONG_WAIT;
import static io.ps4j.server.contract.Fixtures.filled;
import static io.ps4j.server.contract.Fixtures.gaussians;
import static io.ps4j.server.contract.Fixtures.inParallel;
import static io.ps4j.server.contract.Fixtures.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.PsUnreachableException;
import io.ps4j.proto.v1.PsCmdID;
import io.ps4j.server.contract.Proxy.Fate;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** allReduce and broadcast. */
class CollectivesTest {
  @AutoClose private final ProxiedCluster cluster = new ProxiedCluster(2);
  private final String servers = cluster.servers();

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 65_536, 200_001})
  void resultsAreThoseOfPlainComputation(int length) {
    Random random = new Random(length);
    List<float[]> inputs = Stream.generate(() -> gaussians(random, length)).limit(3).toList();
    float[] sums = new float[length];
    for (int i = 0; i < length; i++) {
      sums[i] = inputs.get(0)[i] + inputs.get(1)[i] + inputs.get(2)[i];
    }
    try (Crew crew = new Crew(servers, 3, Mode.direct())) {
      crew.each(
          ps -> {
            float[] reduced = inputs.get(ps.rank()).clone();
            float[] sent = inputs.get(ps.rank()).clone();
            var first = ps.allReduceAsync(reduced);
            ps.broadcast(1, sent);
            assertThat(first).isCompleted();
            assertThat(reduced).isEqualTo(sums);
            assertThat(sent).isEqualTo(inputs.get(1));
          });
    }
  }

  @Test
  void valuesThatNoTableWouldTakePassUnchanged() {
    float[] odd = {Float.NaN, Float.NEGATIVE_INFINITY, -0f, Float.MIN_VALUE};
    try (Crew crew = new Crew(servers, 2, Mode.direct())) {
      crew.each(
          ps -> {
            float[] values = ps.rank() == 0 ? odd.clone() : new float[odd.length];
            ps.broadcast(0, values);
            assertThat(values).isEqualTo(odd);
          });
    }
  }

  @Test
  void mismatchedCallsFailOnBothSidesAndChangeNothing() {
    try (Crew crew = new Crew(servers, 2, Mode.direct())) {
      crew.each(
          ps -> {
            float[] values = filled(2 + ps.rank(), 1);
            assertThatThrownBy(() -> ps.allReduce(values))
                .isInstanceOf(PsInvalidCallException.class)
                .hasMessageContainingAll("allReduce of 2 floats", "allReduce of 3 floats");
            assertThatThrownBy(() -> ps.broadcast(ps.rank(), new float[1]))
                .hasMessageContainingAll("from worker 0", "from worker 1");
            assertThat(values).containsOnly(1);
            assertThat(sumOf(ps, 1)).isEqualTo(2);
          });
    }
  }

  @Test
  void workerThatHasLeftAddsNothingAndCannotBeTheRoot() {
    try (Crew crew = new Crew(servers, 3, Mode.direct())) {
      crew.get(1).close();

      inParallel(
          2,
          i -> {
            PsClient ps = crew.get(2 * i);
            assertThatThrownBy(() -> ps.broadcast(1, new float[1]))
                .isInstanceOf(PsInvalidCallException.class)
                .hasMessageContaining("has left");
            assertThatIllegalArgumentException().isThrownBy(() -> ps.broadcast(3, new float[1]));
            return assertThat(sumOf(ps, 1 + ps.rank())).isEqualTo(4);
          });
    }
  }

  @Test
  void callMadeAgainGetsTheResultThatTheOthersGotAndNotTheirNext() {
    try (Crew crew = new Crew(2, rank -> patient(servers).retries(0))) {
      var chunks = new AtomicInteger();
      cluster
          .proxy(0)
          .treatReplies(
              request ->
                  request.getCmdId() == PsCmdID.PS_COLLECT_VALUE
                          && request.getClientId() == 0
                          && chunks.incrementAndGet() == 2
                      ? Fate.CUT
                      : Fate.DELIVER);
      var other =
          inThread(
              () -> {
                assertThat(sumOf(crew.get(1), 2)).isEqualTo(3);
                assertThat(sumOf(crew.get(1), 20)).isEqualTo(30);
              });
      assertThatThrownBy(() -> sumOf(crew.get(0), 1)).isInstanceOf(PsUnreachableException.class);

      assertThat(sumOf(crew.get(0), 1)).isEqualTo(3);
      assertThat(sumOf(crew.get(0), 10)).isEqualTo(30);
      other.join();
    }
  }

  @Test
  void valuesOfCallThatTimedOutDoNotCount() {
    try (Crew crew = Crew.withOneHasty(servers, 0, Mode.direct())) {
      assertThatThrownBy(() -> sumOf(crew.get(0), 100))
          .isInstanceOf(PsTimeoutException.class)
          .hasMessageContainingAll("allReduce", "worker 1 (alive)");

      assertThat(crew.map(ps -> sumOf(ps, 1))).containsOnly(2f);
    }
  }

  @Test
  void callbackMayMakeTheNextCallWhileAnotherIsQueued() {
    try (Crew crew = new Crew(servers, 2, Mode.direct())) {
      PsClient ps = crew.get(0);
      var first = ps.allReduceAsync(new float[] {1});
      var second = ps.allReduceAsync(new float[] {1});
      var third = first.thenApply(any -> sumOf(ps, 5));

      assertThat(Stream.generate(() -> sumOf(crew.get(1), 1)).limit(3)).containsExactly(2f, 2f, 6f);
      assertThat(CompletableFuture.allOf(second, third)).succeedsWithin(LONG_WAIT);
    }
  }

  private static float sumOf(PsClient ps, float value) {
    float[] values = {value};
    ps.allReduce(values);
    return values[0];
  }
}
