package io.ps4j.examples.model;

import io.ps4j.client.PsClient;
import io.ps4j.examples.data.Task;
import java.util.Locale;

/** The models on offer. */
public enum ModelKind {
  /** Logistic regression. */
  LR,
  /** A factorisation machine. */
  FM,
  /** A factorisation machine beside a neural network. */
  DEEPFM,
  /** Matrix factorisation. */
  MF;

  /** Returns the kind of labels that the model learns. */
  public Task task() {
    return this == MF ? Task.RATING : Task.CLASSIFICATION;
  }

  /** Creates the model's tables, or opens the job's existing ones if their settings are equal. */
  public Model open(PsClient ps, String job, ModelSettings settings) {
    String prefix = tablePrefix(job);
    return switch (this) {
      case LR -> new LogisticRegression(ps, prefix, settings);
      case FM -> new FactorizationMachine(ps, prefix, settings);
      case DEEPFM -> new DeepFm(ps, prefix, settings);
      case MF -> new MatrixFactorization(ps, prefix, settings);
    };
  }

  /** Returns what the names of this model's tables start with. */
  public String tablePrefix(String job) {
    return job + "." + this + ".";
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
