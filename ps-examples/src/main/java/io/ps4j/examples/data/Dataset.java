package io.ps4j.examples.data;

import org.jspecify.annotations.Nullable;

/**
 * Examples to learn from, and examples to be tested on.
 *
 * @param name what messages call the training examples, such as the path of their file
 * @param task what the labels mean
 * @param size the number of training examples
 * @param positives how many of them have the label 1; 0 for ratings
 * @param training the training examples
 * @param test the test examples, or null if some training examples must be held out instead
 */
public record Dataset(
    String name,
    Task task,
    long size,
    long positives,
    Examples training,
    @Nullable Examples test) {}
