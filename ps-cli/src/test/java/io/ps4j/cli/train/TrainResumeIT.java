package io.ps4j.cli.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.ps4j.cli.Ps4jProcess;
import io.ps4j.client.PsClient;
import io.ps4j.examples.data.Dataset;
import io.ps4j.examples.model.ModelKind;
import io.ps4j.examples.reader.DataFiles;
import io.ps4j.examples.reader.ReadOptions;
import io.ps4j.examples.train.Progress;
import io.ps4j.examples.train.TrainOptions;
import io.ps4j.examples.train.TrainResult;
import io.ps4j.examples.train.Trainer;
import io.ps4j.server.LocalCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrainResumeIT {
  private static final Map<String, String> QUICK = Map.of("JAVA_OPTS", "-XX:TieredStopAtLevel=1");

  @Test
  void aKilledRunGoesOnOnOtherServersToTheSameResult(@TempDir Path directory) throws IOException {
    Path file = TrainRuns.writeSortedTable(directory.resolve("table"), 1000);
    String saved = directory.resolve("saved").toString();
    String command =
        "train --json --model fm --train " + file + " --save " + saved + " --resume " + saved;

    try (LocalCluster cluster = LocalCluster.start(3, server -> server.dataDirectory(directory));
        PsClient ps = PsClient.connect(cluster.servers())) {
      // It saves before nearly every batch, so the kill is likely to hit a save.
      String endless = command + " --epochs 1000 --save-every 1ms";
      Ps4jProcess embedded = Ps4jProcess.start(QUICK, endless.split(" "));
      try (embedded) {
        await()
            .atMost(Duration.ofMinutes(2))
            .ignoreExceptions() // a checkpoint may be replaced while it is read
            .until(() -> number(ps, saved, "examplesIntoEpoch") > 0);
      }
      int epochs = number(ps, saved, "epochsEnded") + 2;

      String resume = command + " --epochs " + epochs + " --servers " + cluster.servers();
      Ps4jProcess.Result resumed = Ps4jProcess.run(QUICK, resume.split(" "));

      JsonNode report = TrainRuns.json(resumed);
      assertThat(resumed.err()).contains("resumed run-");
      Dataset data = DataFiles.read(file, null, ReadOptions.DETECT, note -> {});
      var options = new TrainOptions(ModelKind.FM, null, 1, epochs, null, null, null, null);
      TrainResult expected = Trainer.train(ps, data, options, Progress.SILENT);
      assertThat(report.get("logLoss").asDouble()).isEqualTo(expected.test().logLoss());
      assertThat(report.get("rows").asLong()).isEqualTo(expected.rows());
    }
  }

  private static int number(PsClient ps, String directory, String name) {
    return ps.findCheckpoint(directory)
        .map(found -> found.metadata().get("train." + name))
        .map(Integer::parseInt)
        .orElse(0);
  }
}
