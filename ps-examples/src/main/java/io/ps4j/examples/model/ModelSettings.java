package io.ps4j.examples.model;

import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;

/**
 * The sizes of a model and how it learns. Gradients are summed over a batch, not averaged, so a
 * feature's step depends on how often it occurs and hardly on the size of the batch.
 *
 * @param loss compares scores with labels
 * @param dim the number of factors of a feature
 * @param fields the number of fields in the data
 * @param weightOptimizer updates the one weight of each feature
 * @param factorOptimizer updates the factors
 * @param networkOptimizer updates DeepFM's network
 * @param factorInitializer must be random: factors that start equal stay equal
 * @param factorPenalty each use of a factor adds {@code factorPenalty * (factor * value)^2 / 2} to
 *     the loss
 * @param seed fixes every initial value
 */
public record ModelSettings(
    Loss loss,
    int dim,
    int fields,
    Optimizer weightOptimizer,
    Optimizer factorOptimizer,
    Optimizer networkOptimizer,
    Initializer factorInitializer,
    float factorPenalty,
    long seed) {}
