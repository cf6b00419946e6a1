package io.ps4j.examples.synthetic;

import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Keys;
import io.ps4j.examples.data.Task;
import java.util.Random;
import java.util.function.ObjDoubleConsumer;

/** Made-up ratings around 3: a user's and an item's bias, how well the two match, and noise. */
public final class StarRatings {
  private static final int TRAINING_SIZE = 60_000;
  private static final int TEST_SIZE = 20_000;
  private static final double MEAN = 3;
  private static final double NOISE = 0.5;

  private final Truth users;
  private final Truth items;
  private final long trainingSeed;
  private final long testSeed;

  /** Makes up a world. The same seed gives the same ratings. */
  public StarRatings(long seed) {
    Random random = new Random(seed);
    users = new Truth(random, 1000, 0.4);
    items = new Truth(random, 400, 0.4);
    trainingSeed = random.nextLong();
    testSeed = random.nextLong();
  }

  /** Returns the training and test examples. */
  public Dataset dataset() {
    return new Dataset(
        "the synthetic ratings",
        Task.RATING,
        TRAINING_SIZE,
        0,
        action -> generate(trainingSeed, TRAINING_SIZE, (example, noise) -> action.accept(example)),
        action -> generate(testSeed, TEST_SIZE, (example, noise) -> action.accept(example)));
  }

  /** Returns the test RMSE that the noise alone causes. No model can expect less. */
  public double bestRmse() {
    double[] squares = {0};
    generate(testSeed, TEST_SIZE, (example, noise) -> squares[0] += noise * noise);
    return Math.sqrt(squares[0] / TEST_SIZE);
  }

  private void generate(long seed, int count, ObjDoubleConsumer<Example> action) {
    Random random = new Random(seed);
    Example.Builder example = new Example.Builder();
    for (int i = 0; i < count; i++) {
      int user = users.pick(random);
      int item = items.pick(random);
      double liking = users.bias(user) + items.bias(item) + 0.7 * users.affinity(user, items, item);
      double noise = NOISE * random.nextGaussian();
      example.add(0, Keys.of(0, user), 1).add(1, Keys.of(1, item), 1);
      action.accept(example.build((float) (MEAN + liking + noise)), noise);
    }
  }
}
