package io.ps4j.examples.synthetic;

import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Example;
import io.ps4j.examples.data.Keys;
import io.ps4j.examples.data.Task;
import io.ps4j.examples.train.Auc;
import java.util.Random;
import java.util.function.ObjDoubleConsumer;

/**
 * A made-up log of ads shown to users on sites. The odds of a click depend on each of those, and on
 * how well the ad suits the user and the site, which only a model of interactions can learn.
 */
public final class ClickLog {
  private static final int TRAINING_SIZE = 60_000;
  private static final int TEST_SIZE = 20_000;
  private static final double BASE_LOG_ODDS = -1.5;

  private final Truth users;
  private final Truth ads;
  private final Truth sites;
  private final Truth hours;
  private final long trainingSeed;
  private final long testSeed;

  /** Makes up a world. The same seed gives the same log. */
  public ClickLog(long seed) {
    Random random = new Random(seed);
    users = new Truth(random, 500, 0.6);
    ads = new Truth(random, 100, 0.6);
    sites = new Truth(random, 30, 0.4);
    hours = new Truth(random, 24, 0.3);
    trainingSeed = random.nextLong();
    testSeed = random.nextLong();
  }

  /** Returns the training and test examples. */
  public Dataset dataset() {
    long[] clicks = {0};
    generate(
        trainingSeed, TRAINING_SIZE, (example, logOdds) -> clicks[0] += (long) example.label());
    return new Dataset(
        "the synthetic click log",
        Task.CLASSIFICATION,
        TRAINING_SIZE,
        clicks[0],
        action ->
            generate(trainingSeed, TRAINING_SIZE, (example, logOdds) -> action.accept(example)),
        action -> generate(testSeed, TEST_SIZE, (example, logOdds) -> action.accept(example)));
  }

  /** Returns the test AUC of the true odds. Clicks are random, so no model can expect more. */
  public double bestAuc() {
    Auc auc = new Auc();
    generate(testSeed, TEST_SIZE, (example, logOdds) -> auc.add(logOdds, example.label() == 1));
    return auc.value();
  }

  private void generate(long seed, int count, ObjDoubleConsumer<Example> action) {
    Random random = new Random(seed);
    Example.Builder example = new Example.Builder();
    for (int i = 0; i < count; i++) {
      int user = users.pick(random);
      int ad = ads.pick(random);
      int site = sites.pick(random);
      int hour = hours.pick(random);
      double alone = users.bias(user) + ads.bias(ad) + sites.bias(site) + hours.bias(hour);
      double together = 1.3 * users.affinity(user, ads, ad) + sites.affinity(site, ads, ad);
      double logOdds = BASE_LOG_ODDS + alone + together;
      boolean clicked = random.nextDouble() < 1 / (1 + StrictMath.exp(-logOdds));
      int[] ids = {user, ad, site, hour};
      for (int field = 0; field < ids.length; field++) {
        example.add(field, Keys.of(field, ids[field]), 1);
      }
      action.accept(example.addBias().build(clicked ? 1 : 0), logOdds);
    }
  }
}
