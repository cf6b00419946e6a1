package io.ps4j.examples.data;

/** What the labels of a data set mean. */
public enum Task {
  /** Each label is 0 or 1. */
  CLASSIFICATION,
  /** Each label is a rating on any scale, and each example has two features: user, then item. */
  RATING
}
