package io.ps4j.djl;

import ai.djl.Model;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.Trainer;
import ai.djl.training.TrainingConfig;
import io.ps4j.client.Bundle;
import io.ps4j.client.DenseTable;
import io.ps4j.client.PsClient;
import io.ps4j.client.PsFullException;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Optimizer;
import java.util.Collections;
import java.util.EnumMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A DJL trainer that shares its model with the other workers of its client's job. Use it in place
 * of {@code model.newTrainer(config)}, also with {@code EasyTrain}. Not thread-safe.
 *
 * <pre>{@code
 * try (Trainer trainer = new PsTrainer(model, config, ps, "net", Optimizer.adam(1e-3f))) {
 *   trainer.initialize(inputShape);
 *   EasyTrain.fit(trainer, epochs, ownShareOfTheData, null);
 * }
 * }</pre>
 *
 * <p>The servers run the optimizer, and the config's own is not used. The client's mode says what a
 * step waits for. DJL's losses are means, so with {@code Mode.sync().withMean(true)} and batches of
 * one size, the workers learn what one worker would from their joined batches.
 *
 * <p>Trained parameters are in the dense table of the given name, frozen ones in {@code
 * NAME.frozen}, and running statistics in {@code NAME.statistics}. Each worker keeps its own
 * statistics, and the table has those of worker 0. {@code NAME.filling} is the trainer's own.
 */
public final class PsTrainer extends Trainer {
  private enum Kind {
    TRAINED("", 0),
    FROZEN(".frozen", 1),
    STATISTICS(".statistics", 2);

    static final int COUNT = 3;

    final String suffix;
    final int flag;

    Kind(String suffix, int flag) {
      this.flag = flag;
      this.suffix = suffix;
    }

    static Kind of(Parameter parameter) {
      if (parameter.getType() == Parameter.Type.RUNNING_MEAN
          || parameter.getType() == Parameter.Type.RUNNING_VAR) {
        return STATISTICS;
      }
      return parameter.requiresGradient() ? TRAINED : FROZEN;
    }
  }

  private static final long NONE = -1;

  /** The flag of a table that is filled again, since a crash may have left it half done. */
  private static final float BEING_FILLED = 1;

  /** The flag of one that only looks new, and for which a replacement must not wait. */
  private static final float FILLED_WITH_ZEROS = 2;

  private final PsClient ps;
  private final String name;
  private final Optimizer optimizer;
  private final Map<Kind, SharedParameters> shared = new EnumMap<>(Kind.class);
  private @Nullable List<PsEmbedding> embeddings;

  /** The round of a step that has failed after its gradients were handed over. */
  private long openRound = NONE;

  /**
   * Talks to no server yet. The client stays the caller's to close.
   *
   * @param name the dense table, the same on every worker
   * @throws IllegalArgumentException if the config has several devices; start a worker for each
   */
  public PsTrainer(
      Model model, TrainingConfig config, PsClient ps, String name, Optimizer optimizer) {
    super(model, onOneDevice(model, config));
    prepare(model, config);
    this.ps = ps;
    this.name = name;
    this.optimizer = optimizer;
  }

  /**
   * Initializes the model, and gives it the weights that all workers share. If the tables are new,
   * it waits for every worker, and those are worker 0's. Otherwise they are the tables', so a job
   * that is run again, or a worker that replaces another, goes on from there. Freeze parameters
   * before this.
   *
   * @throws io.ps4j.client.PsInvalidCallException if the tables are of a model with other
   *     parameters, or another optimizer
   */
  @Override
  public void initialize(Shape... shapes) {
    super.initialize(shapes);
    Block block = getModel().getBlock();
    shared.clear();
    parametersOf(block)
        .forEach(
            (kind, byName) -> {
              Optimizer rule = kind == Kind.TRAINED ? optimizer : Optimizer.sum();
              shared.put(kind, new SharedParameters(ps, name + kind.suffix, byName, rule));
            });
    fillNewTables();
    shared.values().forEach(SharedParameters::fetch);
    embeddings = embeddingsIn(block).distinct().toList();
  }

  /**
   * Pushes the gradients of the parameters and of every {@link PsEmbedding} among the model's
   * blocks, ends the round, and takes the new weights. It waits and fails as {@link
   * PsClient#step()} does. After a timeout or a dead worker, call it again: it then pushes nothing
   * twice.
   *
   * @throws IllegalArgumentException if a gradient is not finite; the batch is then dropped
   * @throws PsFullException if new rows were left out; the step has been taken all the same
   */
  @Override
  public void step() {
    if (embeddings == null) {
      throw new IllegalStateException("call initialize before the first step");
    }
    long begin = System.nanoTime();
    try {
      if (openRound == NONE) {
        exchange(embeddings);
      } else {
        if (ps.round() == openRound) {
          ps.step();
        }
        ifShared(Kind.TRAINED, SharedParameters::fetch);
      }
      openRound = NONE;
    } catch (PsFullException taken) {
      openRound = NONE;
      ifShared(Kind.TRAINED, SharedParameters::fetch);
      throw taken;
    } catch (IllegalArgumentException notFinite) {
      openRound = NONE;
      ifShared(Kind.STATISTICS, SharedParameters::fetch); // the batch has spoilt them
      throw notFinite;
    }
    addMetric("step", begin);
  }

  private void exchange(List<PsEmbedding> sparse) {
    Bundle step = new Bundle();
    sparse.forEach(embedding -> embedding.takeGradients(step));
    ifShared(Kind.TRAINED, trained -> trained.exchange(step));
    openRound = ps.round();
    ps.step(step);
    ifShared(Kind.TRAINED, SharedParameters::adopt);
    if (ps.rank() == 0) {
      ifShared(Kind.STATISTICS, SharedParameters::publish);
    }
  }

  private void ifShared(Kind kind, Consumer<SharedParameters> action) {
    Optional.ofNullable(shared.get(kind)).ifPresent(action);
  }

  /** It goes by the servers' state alone, so that all workers decide alike whether to meet. */
  private void fillNewTables() {
    DenseTable table = ps.denseTable(DenseSpec.builder(name + ".filling", Kind.COUNT).build());
    float[] flags = table.lookup(0, Kind.COUNT);
    Map<Kind, SharedParameters> unfilled = new EnumMap<>(Kind.class);
    shared.forEach(
        (kind, values) -> {
          float flag = flags[kind.flag];
          if (flag == BEING_FILLED || (flag != FILLED_WITH_ZEROS && values.areZerosOnServers())) {
            unfilled.put(kind, values);
          }
        });
    if (!unfilled.isEmpty()) {
      ps.barrier("djl " + name); // all have looked by now, so all come to the second one too
      if (ps.rank() == 0) {
        unfilled.keySet().forEach(kind -> flags[kind.flag] = BEING_FILLED);
        table.set(flags);
        unfilled.forEach(
            (kind, values) -> {
              values.publish();
              flags[kind.flag] = values.areZerosOnServers() ? FILLED_WITH_ZEROS : 0;
            });
        table.set(flags);
      }
      ps.barrier("djl " + name);
    }
  }

  /** A parameter that two blocks share comes once. */
  private static Map<Kind, Map<String, Parameter>> parametersOf(Block block) {
    Map<Kind, Map<String, Parameter>> kinds = new EnumMap<>(Kind.class);
    Set<Parameter> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (var named : block.getParameters()) {
      if (seen.add(named.getValue())) {
        kinds
            .computeIfAbsent(Kind.of(named.getValue()), any -> new LinkedHashMap<>())
            .put(named.getKey(), named.getValue());
      }
    }
    return kinds;
  }

  private static Stream<PsEmbedding> embeddingsIn(Block block) {
    return block instanceof PsEmbedding embedding
        ? Stream.of(embedding)
        : block.getChildren().values().stream().flatMap(PsTrainer::embeddingsIn);
  }

  /** An engine sets initializers and unfreezes a loaded model only as it makes its own trainer. */
  private static void prepare(Model model, TrainingConfig config) {
    var quiet = new DefaultTrainingConfig(config.getLossFunction()).optDevices(config.getDevices());
    config.getInitializers().forEach(one -> quiet.optInitializer(one.getKey(), one.getValue()));
    model.newTrainer(quiet).close();
  }

  /** On any other device DJL would train copies of the parameters. */
  private static TrainingConfig onOneDevice(Model model, TrainingConfig config) {
    List<?> devices = List.of(config.getDevices());
    if (!devices.equals(List.of(model.getNDManager().getDevice()))) {
      throw new IllegalArgumentException(
          "a worker trains on its model's device, %s, but the config has %s; start a worker for each"
              .formatted(model.getNDManager().getDevice(), devices));
    }
    return config;
  }
}
