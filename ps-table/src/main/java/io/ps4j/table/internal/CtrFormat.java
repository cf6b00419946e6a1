package io.ps4j.table.internal;

import static io.ps4j.table.internal.Kernels.finite;
import static io.ps4j.table.internal.KeyIndex.ABSENT;

import io.ps4j.table.Ctr;
import java.util.Arrays;

/** Paddle's CTR rows. A row's embedding, if it has one, is a row of its own under the same key. */
final class CtrFormat implements RowFormat {
  static final int PUSHED_GRADIENTS = 3;
  private static final int PUSHED_SHOWS = 1;
  private static final int PUSHED_CLICKS = 2;

  private static final int SLOT = 0;
  private static final int UNSEEN_DAYS = 1;
  private static final int DELTA_SCORE = 2;
  private static final int SHOWS = 3;
  private static final int CLICKS = 4;
  private static final int WEIGHT = 5;

  /** They change only along with their rows, so they need no history or capture of their own. */
  final Rows embeddings;

  private final CtrSettings settings;
  private final CtrUpdater weightRule;
  private final CtrUpdater embeddingRule;
  private final int embeddingDim;
  private final float specRate;
  private final float specEmbeddingRate;

  CtrFormat(Ctr ctr, int dim, long seed, MemoryBudget budget) {
    settings = new CtrSettings(ctr);
    embeddingDim = dim - 1;
    weightRule = new CtrUpdater(ctr.weightRule(), 1, seed);
    embeddingRule = new CtrUpdater(ctr.embeddingRule(), embeddingDim, seed);
    embeddings = new Rows(dim == 1 ? 0 : embeddingRule.floats(), false, budget, budget.rows());
    specRate = weightRule.rate;
    specEmbeddingRate = embeddingRule.rate;
  }

  @Override
  public int storedFloats() {
    return WEIGHT + weightRule.floats();
  }

  /** Paddle's stored row, then 1 if the embedding exists and 0 if not. */
  @Override
  public int floatsWithState() {
    return storedFloats() + embeddings.floats + 1;
  }

  /** Sets the rate of the first weight. That of the embedding keeps its ratio to it. */
  @Override
  public void setLearningRate(float rate) {
    weightRule.rate = rate;
    double factor = specRate == 0 ? 1 : (double) rate / specRate;
    embeddingRule.rate = finite((float) (specEmbeddingRate * factor));
  }

  @Override
  public void readAbsent(long key, float[] into, int to) {
    Arrays.fill(into, to, to + settings.pulledStatistics + 1 + embeddingDim, 0);
  }

  @Override
  public void create(long key, float[] page, int at) {
    Arrays.fill(page, at, at + WEIGHT, 0);
    page[at + SLOT] = -1;
    weightRule.create(key, 0, settings.zeroInit, page, at + WEIGHT);
  }

  @Override
  public void read(long key, float[] page, int at, float[] into, int to) {
    int head = settings.pulledStatistics + 1;
    System.arraycopy(page, at + WEIGHT + 1 - head, into, to, head);
    readEmbedding(key, into, to + head, embeddingDim);
  }

  @Override
  public void readWithState(long key, float[] page, int at, float[] into, int to) {
    System.arraycopy(page, at, into, to, storedFloats());
    boolean exists = readEmbedding(key, into, to + storedFloats(), embeddings.floats);
    into[to + floatsWithState() - 1] = exists ? 1 : 0;
  }

  /** As in Paddle, the push that earns an embedding does not train it, since it was not pulled. */
  @Override
  public boolean push(long key, float[] page, int at, float[] gradients, int from) {
    float shows = gradients[from + PUSHED_SHOWS];
    float clicks = gradients[from + PUSHED_CLICKS];
    page[at + SLOT] = gradients[from];
    page[at + UNSEEN_DAYS] = 0;
    page[at + DELTA_SCORE] = finite(page[at + DELTA_SCORE] + settings.score(shows, clicks));
    page[at + SHOWS] = finite(page[at + SHOWS] + shows);
    page[at + CLICKS] = finite(page[at + CLICKS] + clicks);
    float scale = settings.showScale && shows > 0 ? shows : 1;
    weightRule.step(page, at + WEIGHT, gradients, from + PUSHED_GRADIENTS, scale);
    int row = embeddings.find(key);
    if (row != ABSENT) {
      embeddingRule.step(pageOf(row), offsetOf(row), gradients, from + PUSHED_GRADIENTS + 1, scale);
    } else if (embeddingDim > 0 && score(page, at) >= settings.embeddingThreshold) {
      createEmbedding(key, Claim.ORDINARY); // at the memory bound, a later push tries again
    }
    return true;
  }

  @Override
  public boolean set(long key, float[] page, int at, float[] values, int from) {
    int head = settings.pulledStatistics + 1;
    int row = embeddings.find(key);
    if (row == ABSENT && !isZero(values, from + head, embeddingDim)) {
      row = createEmbedding(key, Claim.ORDINARY);
      if (row == ABSENT) {
        return false;
      }
    }
    System.arraycopy(values, from, page, at + WEIGHT + 1 - head, head);
    if (row != ABSENT) {
      System.arraycopy(values, from + head, pageOf(row), offsetOf(row), embeddingDim);
    }
    return true;
  }

  @Override
  public boolean setWithState(long key, float[] page, int at, float[] values, int from) {
    boolean extended = embeddingDim > 0 && values[from + floatsWithState() - 1] != 0;
    return restore(key, page, at, values, from, extended, Claim.ORDINARY);
  }

  @Override
  public boolean isSound(float[] values, int from) {
    return weightRule.isSound(values, from + WEIGHT)
        && (embeddingDim == 0 || embeddingRule.isSound(values, from + storedFloats()));
  }

  /** Copies the row, then its embedding if it has one, and returns the floats copied. */
  int save(long key, float[] page, int at, float[] into, int to) {
    System.arraycopy(page, at, into, to, storedFloats());
    boolean exists = readEmbedding(key, into, to + storedFloats(), embeddings.floats);
    return storedFloats() + (exists ? embeddings.floats : 0);
  }

  /** The reverse of {@link #save}. False, with nothing changed, if memory is lacking. */
  boolean restore(
      long key, float[] page, int at, float[] values, int from, boolean extended, Claim claim) {
    if (extended) {
      int found = embeddings.find(key);
      int row = found != ABSENT ? found : createEmbedding(key, claim);
      if (row == ABSENT) {
        return false;
      }
      System.arraycopy(
          values, from + storedFloats(), pageOf(row), offsetOf(row), embeddings.floats);
    } else {
      removeEmbedding(key);
    }
    System.arraycopy(values, from, page, at, storedFloats());
    return true;
  }

  /** As {@link #save}, or 0 if it is not worth serving. A saved row's delta score starts again. */
  int saveForServing(long key, float[] page, int at, boolean delta, float[] into, int to) {
    boolean taken =
        score(page, at) >= settings.baseThreshold
            && (!delta || page[at + DELTA_SCORE] >= settings.deltaThreshold)
            && page[at + UNSEEN_DAYS] <= settings.deltaKeepDays;
    if (!taken) {
      return 0;
    }
    int floats = save(key, page, at, into, to);
    into[to + DELTA_SCORE] = delta ? page[at + DELTA_SCORE] : 0;
    page[at + DELTA_SCORE] = 0;
    return floats;
  }

  /** Decays the statistics, and returns whether the row still earns its place. */
  boolean shrink(float[] page, int at) {
    page[at + SHOWS] *= settings.decay;
    page[at + CLICKS] *= settings.decay;
    return score(page, at) >= settings.deleteThreshold
        && page[at + UNSEEN_DAYS] <= settings.deleteAfterUnseenDays;
  }

  void passDay(float[] page, int at) {
    page[at + UNSEEN_DAYS]++;
  }

  void removeEmbedding(long key) {
    int row = embeddings.find(key);
    if (row != ABSENT) {
      embeddings.remove(key, row);
    }
  }

  private int createEmbedding(long key, Claim claim) {
    int row = embeddings.add(key, claim);
    if (row != ABSENT) {
      embeddingRule.create(key, 1, false, pageOf(row), offsetOf(row));
    }
    return row;
  }

  private boolean readEmbedding(long key, float[] into, int to, int floats) {
    int row = embeddings.find(key);
    if (row == ABSENT) {
      Arrays.fill(into, to, to + floats, 0);
    } else {
      System.arraycopy(pageOf(row), offsetOf(row), into, to, floats);
    }
    return row != ABSENT;
  }

  private float score(float[] page, int at) {
    return settings.score(page[at + SHOWS], page[at + CLICKS]);
  }

  private float[] pageOf(int row) {
    return embeddings.pages.page(row);
  }

  private int offsetOf(int row) {
    return embeddings.pages.offset(row);
  }

  private static boolean isZero(float[] values, int from, int count) {
    return Kernels.best().sumOfMagnitudes(values, from, from + count) == 0;
  }
}
