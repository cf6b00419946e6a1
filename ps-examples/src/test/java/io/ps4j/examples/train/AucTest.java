package io.ps4j.examples.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AucTest {
  @ParameterizedTest
  @ValueSource(doubles = {0.02, 1, 50})
  void agreesWithComparingEveryPair(double scale) {
    Random random = new Random(1);
    double[] positives = random.doubles(300).map(x -> scale * (x - 0.3)).toArray();
    double[] negatives = random.doubles(900).map(x -> scale * (x - 0.6)).toArray();
    Auc auc = new Auc();
    double wins = 0;
    for (double negative : negatives) {
      auc.add(negative, false);
    }
    for (double positive : positives) {
      auc.add(positive, true);
      for (double negative : negatives) {
        wins += positive > negative ? 1 : 0;
      }
    }
    assertThat(auc.value()).isCloseTo(wins / (300 * 900), within(1e-4));
  }

  @Test
  void tiesCountHalfAndExtremesFit() {
    Auc auc = new Auc();
    auc.add(Float.MAX_VALUE, true);
    auc.add(-Float.MAX_VALUE, true);
    auc.add(-Float.MAX_VALUE, false);
    assertThat(auc.value()).isEqualTo(0.75);
  }
}
