package io.ps4j.cli.train;

import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.data.Task;
import io.ps4j.examples.model.ModelKind;
import io.ps4j.examples.reader.DataFiles;
import io.ps4j.examples.synthetic.ClickLog;
import io.ps4j.examples.synthetic.StarRatings;
import java.util.OptionalDouble;
import java.util.function.Consumer;

/**
 * The data of a run.
 *
 * @param defaultModel the model to train unless the user names one
 * @param bestPossible the best test AUC or RMSE, which is known only for generated data
 */
record Source(Dataset data, ModelKind defaultModel, OptionalDouble bestPossible) {
  static Source open(DataOptions files, LearningOptions learning, Consumer<String> notes) {
    if (files.training != null) {
      Dataset data =
          DataFiles.read(files.training, files.test, files.toReadOptions(learning.task()), notes);
      ModelKind model = data.task() == Task.RATING ? ModelKind.MF : ModelKind.LR;
      return new Source(data, model, OptionalDouble.empty());
    } else if (learning.task() == Task.RATING) {
      notes.accept("no --train file: generating synthetic ratings");
      StarRatings ratings = new StarRatings(learning.seed);
      return new Source(ratings.dataset(), ModelKind.MF, OptionalDouble.of(ratings.bestRmse()));
    }
    notes.accept("no --train file: generating a synthetic click log");
    ClickLog clicks = new ClickLog(learning.seed);
    return new Source(clicks.dataset(), ModelKind.DEEPFM, OptionalDouble.of(clicks.bestAuc()));
  }
}
