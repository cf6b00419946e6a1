package io.ps4j.examples.train;

import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Keys;
import io.ps4j.examples.data.Task;
import io.ps4j.examples.model.Loss;

/** What the defaults need to know of the training examples. */
final class Summary {
  private long count;
  private double meanLabel;
  private double labelVariation;
  private double lowestLabel = Double.POSITIVE_INFINITY;
  private double highestLabel = Double.NEGATIVE_INFINITY;
  private double squaredValues;
  private long features;
  private int fields = 1;
  private long fingerprint;

  void add(Example example) {
    double label = example.label();
    double change = label - meanLabel;
    meanLabel += change / (double) ++count;
    labelVariation += change * (label - meanLabel);
    lowestLabel = Math.min(lowestLabel, label);
    highestLabel = Math.max(highestLabel, label);
    features += example.size();
    long content = Float.floatToIntBits(example.label());
    for (int i = 0; i < example.size(); i++) {
      squaredValues += example.value(i) * example.value(i);
      fields = Math.max(fields, example.field(i) + 1);
      long valueAndField = ((long) Float.floatToIntBits(example.value(i)) << 8) + example.field(i);
      content += Keys.of(example.key(i), valueAndField);
    }
    fingerprint = Keys.of(fingerprint, content);
  }

  Loss loss(Task task) {
    if (task == Task.CLASSIFICATION) {
      return new Loss.Logistic(StrictMath.log(meanLabel / (1 - meanLabel)));
    }
    double deviation = Math.sqrt(labelVariation / (double) count);
    return new Loss.Squared(meanLabel, deviation > 0 ? deviation : 1, lowestLabel, highestLabel);
  }

  /** Returns the mean squared length of an example: its number of features, if each is 1. */
  double squaredLength() {
    return squaredValues / (double) count;
  }

  /** Returns the mean square of a feature's value: 1, if each is 1. */
  double squaredValue() {
    return squaredValues / (double) features;
  }

  /** Returns the mean number of features in an example. */
  double features() {
    return (double) features / (double) count;
  }

  int fields() {
    return fields;
  }

  /** Returns a hash of the examples. */
  long fingerprint() {
    return fingerprint;
  }
}
