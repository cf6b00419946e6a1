package io.ps4j.examples.train;

import static java.util.stream.Collectors.joining;

import io.ps4j.examples.data.Keys;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * How far the workers have come. It is the same for all, so rank 0's is saved. With the tables and
 * the data, it decides the rest of the run.
 */
final class Position {
  /** The order of the examples depends on this, so a resumed run keeps it whatever its heap. */
  long bufferBytes;

  /** One for each epoch that has ended: all that early stopping goes by. */
  final List<Double> validationErrors = new ArrayList<>();

  int epochsEnded;

  /** Into each worker's share: the steps so far times the batch size. */
  long examplesIntoEpoch;

  /** Rank 0's generator before the epoch under way was shuffled. */
  private long shuffleState;

  long trainingNanos;

  /** Whether the steps that follow early stopping are done too. */
  boolean finished;

  private long clockNanos;

  private Position(long bufferBytes, long shuffleState) {
    this.bufferBytes = bufferBytes;
    this.shuffleState = shuffleState;
  }

  static Position start(long seed, int workers) {
    return new Position(Defaults.bufferBytes(workers), ResumableRandom.firstState(seed));
  }

  static Position from(SavedRun saved) {
    Position position =
        new Position(
            saved.get("bufferBytes", Long::valueOf), saved.get("shuffleState", Long::valueOf));
    position.validationErrors.addAll(saved.get("validationErrors", Position::numbers));
    position.epochsEnded = saved.get("epochsEnded", Integer::valueOf);
    position.examplesIntoEpoch = saved.get("examplesIntoEpoch", Long::valueOf);
    position.trainingNanos = saved.get("trainingNanos", Long::valueOf);
    position.finished = saved.get("finished", Boolean::valueOf);
    return position;
  }

  Map<String, Object> toMetadata() {
    return Map.of(
        "bufferBytes", bufferBytes,
        "shuffleState", shuffleState,
        "validationErrors", validationErrors.stream().map(Object::toString).collect(joining(" ")),
        "epochsEnded", epochsEnded,
        "examplesIntoEpoch", examplesIntoEpoch,
        "trainingNanos", trainingNanos,
        "finished", finished);
  }

  ResumableRandom shuffler(int rank) {
    return new ResumableRandom(rank == 0 ? shuffleState : Keys.of(shuffleState, rank));
  }

  /** The time from here to the next step counts as training. */
  void startClock() {
    clockNanos = System.nanoTime();
  }

  void advance(int examples) {
    examplesIntoEpoch += examples;
    trainingNanos += System.nanoTime() - clockNanos;
    startClock();
  }

  void endEpoch(long nextShuffleState) {
    advance(0); // the wait for the slowest worker is part of the epoch
    epochsEnded++;
    examplesIntoEpoch = 0;
    shuffleState = nextShuffleState;
  }

  int epochsBegun() {
    return examplesIntoEpoch == 0 ? epochsEnded : epochsEnded + 1;
  }

  @Override
  public String toString() {
    if (finished) {
      return "at the end of training";
    } else if (examplesIntoEpoch > 0) {
      return examplesIntoEpoch + " examples into epoch " + epochsBegun();
    }
    return epochsEnded == 0 ? "at the start" : "after epoch " + epochsEnded;
  }

  private static List<Double> numbers(String text) {
    return text.isEmpty() ? List.of() : Stream.of(text.split(" ")).map(Double::valueOf).toList();
  }
}
