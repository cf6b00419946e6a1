package io.ps4j.client.internal;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Which threads a half-async step waits for. Not thread-safe. */
final class HalfAsyncRoster {
  /** With 0, a round waits for those that have pushed in it. */
  private final int threads;

  /** Those whose pushes are held, also if they have finished since. */
  private final Set<Thread> pushed = new HashSet<>();

  /** With a fixed number: those that have taken part, and not finished. */
  private final Set<Thread> active = new HashSet<>();

  private final Set<Thread> finished = new HashSet<>();
  private int ended;

  HalfAsyncRoster(int threads) {
    this.threads = threads;
  }

  /** A pool's thread may come back after it has finished. */
  void enter(Thread thread) {
    startAnewIfAllAreDone(thread);
    finished.remove(thread);
    if (threads > 0) {
      active.add(thread);
    }
  }

  void push(Thread thread) {
    enter(thread);
    pushed.add(thread);
  }

  void finish(Thread thread) {
    if (!finished.contains(thread)) {
      startAnewIfAllAreDone(thread);
    }
    active.remove(thread);
    finished.add(thread);
  }

  /** The held pushes are leaving. Returns how many threads made them. */
  int takePushers() {
    int count = pushed.size();
    pushed.clear();
    return count;
  }

  boolean isComplete(Set<Thread> stepped) {
    return late(stepped).isEmpty() && unseen(stepped) <= 0;
  }

  String describeMissing(Set<Thread> stepped) {
    List<String> late = late(stepped);
    return late.isEmpty()
        ? unseen(stepped) + " of " + threads + " threads to begin"
        : "the threads " + late;
  }

  /** The next epoch may bring as many threads again. */
  private void startAnewIfAllAreDone(Thread newcomer) {
    if (threads > 0
        && !active.contains(newcomer)
        && active.stream().noneMatch(Thread::isAlive)
        && unseen(Set.of()) <= 0) {
      finished.clear();
      ended = 0;
    }
  }

  private List<String> late(Set<Thread> stepped) {
    return Stream.concat(pushed.stream(), active.stream())
        .distinct()
        .filter(thread -> thread.isAlive() && !stepped.contains(thread))
        .filter(thread -> !finished.contains(thread))
        .map(Thread::getName)
        .sorted()
        .toList();
  }

  private int unseen(Set<Thread> stepped) {
    for (Set<Thread> some : List.of(active, finished)) {
      int before = some.size();
      some.removeIf(thread -> !thread.isAlive() && !stepped.contains(thread));
      ended = Math.min(threads, ended + before - some.size());
    }
    return threads - ended - active.size() - finished.size();
  }
}
