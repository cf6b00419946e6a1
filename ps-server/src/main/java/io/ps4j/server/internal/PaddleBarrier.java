package io.ps4j.server.internal;

import io.ps4j.proto.internal.Frame;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.PsRequestMessage;
import io.ps4j.proto.v1.PsResponseMessage;
import io.ps4j.server.internal.watch.Survey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Paddle's barrier table, for plain stubs. Each server has its own. Thread-safe. */
final class PaddleBarrier {
  private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(60);

  /** The open requests by trainer. Each has its own future, so a quick return strands nobody. */
  private final Map<Integer, List<CompletableFuture<Boolean>>> waiting = new HashMap<>();

  private final Set<Integer> exited = new HashSet<>();
  private final int configuredTrainers;
  private int trainers;
  private long round;
  private long waitingSinceNanos;

  /** With 0 trainers, a request must say how many there are. */
  PaddleBarrier(int trainers) {
    this.configuredTrainers = trainers;
    this.trainers = trainers;
  }

  /** params: the type, then optionally the number of trainers and a timeout in milliseconds. */
  CompletableFuture<Frame<PsResponseMessage>> enter(PsRequestMessage request) {
    int type = number(request, 0, "the type", -1);
    if (type < 0 || type > 2) {
      throw Refusal.invalid("params[0] must be the type: 0 (send), 1 (receive) or 2 (exit)");
    }
    int timeoutMillis = number(request, 2, "the timeout", (int) DEFAULT_TIMEOUT.toMillis());
    int trainer = request.getClientId();
    var passed = new CompletableFuture<Boolean>();
    synchronized (this) {
      int usual = configuredTrainers > 0 ? configuredTrainers : trainers;
      checkTrainer(trainer, number(request, 1, "the number of trainers", usual));
      if (type == 2) {
        exited.add(trainer);
        passed.complete(true);
      } else {
        exited.remove(trainer);
        if (waiting.isEmpty()) {
          waitingSinceNanos = System.nanoTime();
        }
        waiting.computeIfAbsent(trainer, any -> new ArrayList<>()).add(passed);
      }
      Waiters.wake(openIfComplete());
    }
    return passed
        .completeOnTimeout(false, timeoutMillis, TimeUnit.MILLISECONDS)
        .thenApply(
            opened -> opened ? Replies.done(request) : giveUp(request, passed, timeoutMillis));
  }

  /** As a job, while some trainer waits. */
  synchronized Optional<Survey.Job> survey() {
    if (waiting.isEmpty()) {
      return Optional.empty();
    }
    var holdup = GroupSurvey.holdup("barrier", waitingSinceNanos, waiting.size(), missing());
    return Optional.of(
        new Survey.Job("(paddle)", "plain stubs", trainers, List.of(), List.of(holdup)));
  }

  private void checkTrainer(int trainer, int count) {
    if (count < 1 || count > Groups.MAX_WORKERS) {
      throw Refusal.invalid(
          "the barrier needs the number of trainers: give it as params[1], or start the server with"
              + " --trainers or PADDLE_TRAINERS_NUM");
    }
    if (count != trainers && !waiting.isEmpty()) {
      throw Refusal.invalid(
          "the barrier is waiting for %d trainers, got %d".formatted(trainers, count));
    }
    if (trainer < 0 || trainer >= count) {
      throw Refusal.invalid("client_id must be from 0 to %d, got %d".formatted(count - 1, trainer));
    }
    if (count != trainers) {
      exited.clear();
      trainers = count;
    }
  }

  private List<CompletableFuture<Boolean>> openIfComplete() {
    if (!missing().isEmpty()) {
      return List.of();
    }
    if (exited.size() == trainers) {
      exited.clear(); // the next job starts afresh
    }
    List<CompletableFuture<Boolean>> released =
        waiting.values().stream().flatMap(List::stream).toList();
    waiting.clear();
    round++;
    return released;
  }

  @SuppressWarnings("CollectionUndefinedEquality") // it looks for this very future
  private synchronized Frame<PsResponseMessage> giveUp(
      PsRequestMessage request, CompletableFuture<Boolean> passed, int timeoutMillis) {
    List<Integer> missing = missing();
    var requests = waiting.get(request.getClientId());
    if (requests == null || !requests.remove(passed)) {
      return Replies.done(request); // it opened just as the time ran out
    }
    if (requests.isEmpty()) {
      waiting.remove(request.getClientId());
    }
    return Replies.error(
        request,
        new Refusal(
            ErrorKind.EXPIRED,
            "round %d of the barrier timed out after %d ms; the trainers %s are missing"
                .formatted(round, timeoutMillis, missing)));
  }

  private List<Integer> missing() {
    return IntStream.range(0, trainers)
        .filter(trainer -> !waiting.containsKey(trainer) && !exited.contains(trainer))
        .boxed()
        .toList();
  }

  private static int number(PsRequestMessage request, int index, String meaning, int otherwise) {
    if (request.getParamsCount() <= index) {
      return otherwise;
    }
    String text = request.getParams(index).toStringUtf8();
    if (!text.matches("\\d{1,9}")) {
      throw Refusal.invalid(
          "params[%d] must be %s, as text, got '%s'".formatted(index, meaning, text));
    }
    return Integer.parseInt(text);
  }
}
