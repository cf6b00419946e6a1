package io.ps4j.client.internal;

import io.ps4j.proto.v1.JobReport;
import io.ps4j.proto.v1.JobRequest;
import io.ps4j.proto.v1.ShrinkRequest;
import io.ps4j.table.internal.Ages;
import java.util.function.Supplier;

/** Has every shard shrink a table, once the calls that are open now have ended. */
public final class Shrink {
  private Shrink() {}

  /** The steps return the number of rows removed. */
  public static Supplier<Long> steps(Cluster cluster, TableRef table, int unseenShrinks) {
    if (unseenShrinks < 1 || unseenShrinks > Ages.MAX_SHRINKS) {
      throw table.misuse(
          "unseenShrinks must be from 1 to " + Ages.MAX_SHRINKS + ", got " + unseenShrinks);
    }
    var shrink = ShrinkRequest.newBuilder().setTableUid(table.uid());
    var work = JobRequest.newBuilder().setShrink(shrink.setUnseenShrinks(unseenShrinks));
    String name = "shrinking " + table.spec().name();
    Supplier<Long> steps =
        () ->
            new JobClient(cluster)
                .runOnAllShards(name, work, JobClient.DEFAULT_TIMEOUT).stream()
                    .mapToLong(JobReport::getRows)
                    .sum();
    return cluster.calls().afterOpenCalls(steps);
  }
}
