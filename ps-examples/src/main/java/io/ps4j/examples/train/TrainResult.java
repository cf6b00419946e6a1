package io.ps4j.examples.train;

/**
 * The outcome of a run.
 *
 * @param job what the names of the model's tables start with
 * @param test how the model does on the test examples
 * @param examples the examples that this worker learnt from
 * @param epochs the passes that it made over them
 * @param examplesPerSecond its speed during those passes
 * @param rows the rows in the model's sparse tables, over all servers
 */
public record TrainResult(
    String job, Metrics test, long examples, int epochs, double examplesPerSecond, long rows) {}
