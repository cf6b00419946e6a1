package io.ps4j.examples.train;

import io.ps4j.client.LoadOptions;
import io.ps4j.client.PsClient;
import io.ps4j.examples.data.Keys;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/** What the workers settle before their first step: that they agree, and whose tables they use. */
record Launch(PsClient ps, Team team, TrainOptions options, Progress progress) {
  /** Throws unless every worker describes its run as rank 0 does. */
  void checkAgreement(String run) {
    long[] hashes = team.gather(Keys.of(options + run));
    for (int rank = 1; rank < hashes.length; rank++) {
      if (hashes[rank] != hashes[0]) {
        throw TrainingException.refused(
            "worker %d has other data or options than worker 0; give all workers the same"
                .formatted(rank));
      }
    }
  }

  /** Returns the chosen name, or a new one that meets no weights of an earlier run. */
  String nameJob() {
    int drawn = (int) team.fromLeader(ThreadLocalRandom.current().nextInt());
    String name = options.job() != null ? options.job() : "run-%08x".formatted(drawn);
    String prefix = options.model().tablePrefix(name);
    boolean exists = ps.tables().stream().anyMatch(table -> table.name().startsWith(prefix));
    progress.note(
        (exists ? "going on with the existing tables " : "creating the tables ") + prefix + "*");
    team.meet(); // all have looked before any creates them
    return name;
  }

  /** Loads the saved tables once nothing speaks against it, and returns their job's name. */
  String resume(SavedRun saved, Map<String, Object> recipe, Position position) {
    Recipe.check(recipe, saved);
    String name = saved.get("job");
    if (options.job() != null && !options.job().equals(name)) {
      throw saved.refusal("it belongs to --job %s, not %s".formatted(name, options.job()));
    }
    if (options.epochs() != null && options.epochs() < position.epochsBegun()) {
      throw saved.refusal(
          "it was saved %s, beyond --epochs %d".formatted(position, options.epochs()));
    }
    if (team.leads()) {
      ps.load(
          saved.info().checkpoint(),
          LoadOptions.defaults().withTables(saved.get("tables").split(" ")));
    }
    team.meetAfterSlowWork();
    progress.note(
        "resumed %s* %s, from %s"
            .formatted(options.model().tablePrefix(name), position, saved.info().checkpoint()));
    return name;
  }
}
