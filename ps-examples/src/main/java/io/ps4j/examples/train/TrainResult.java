package io.ps4j.examples.train;

/**
 * The outcome of a run, over all of its workers.
 *
 * @param job what the names of the model's tables start with
 * @param test how the model does on the test examples
 * @param examples the examples that they learnt from
 * @param epochs the passes that they made over them
 * @param examplesPerSecond their combined speed during those passes
 * @param rows the rows in the model's sparse tables, over all servers
 */
public record TrainResult(
    String job, Metrics test, long examples, int epochs, double examplesPerSecond, long rows) {}
