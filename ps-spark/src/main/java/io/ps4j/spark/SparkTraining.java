package io.ps4j.spark;

import io.ps4j.client.Mode;
import io.ps4j.client.PsClient;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;

/**
 * Takes a {@link Learner} once through the data, a task for each partition. Each batch counts once,
 * whichever tasks fail, are run again or are run twice at once.
 *
 * <p>That needs a partition to give the same rows in the same order each time. Files do. After a
 * shuffle, such as {@code repartition}, sort within the partitions or checkpoint the data.
 *
 * <pre>{@code
 * SparkTraining.async(ps, examples, 256, batch -> {
 *   SparseTable items = batch.sparseTable("items");
 *   long[] keys = keysOf(batch.rows());
 *   batch.push(items, keys, gradientsOf(batch.rows(), items.pull(keys)));
 * });
 * }</pre>
 */
public final class SparkTraining {
  private SparkTraining() {}

  /**
   * Trains in ordinary tasks, which wait for no other and share their executor's client. Any number
   * of partitions will do, also with speculation or dynamic allocation. A task that is run again
   * learns its earlier batches again, and the servers pass over their pushes.
   */
  public static <T> void async(PsHandle ps, JavaRDD<T> data, int batchSize, Learner<T> learner) {
    checkSize(batchSize);
    String prefix = "spark/" + UUID.randomUUID() + "/";
    // Spark checks the closure and the input here, so no pass waits for a job that never starts.
    JavaRDD<Long> work =
        data.mapPartitions(
            rows -> {
              String source = prefix + TaskContext.getPartitionId();
              var batches = new Batches<>(ps.client(), rows, batchSize, source);
              while (batches.advance()) {
                learner.learn(batches);
              }
              return List.of(batches.number()).iterator();
            });
    if (work.getNumPartitions() == 0) {
      return;
    }
    Pass pass = ps.passes.begin(data.context(), prefix);
    try {
      work.count();
    } finally {
      pass.leaveThread();
    }
    pass.awaitTasksBriefly();
    ps.passes.releaseEnded(ps);
  }

  /**
   * Trains in a barrier stage, in which every partition is a worker of a {@linkplain Mode#sync
   * synchronous} job, and the servers take one step on the sum of each round's batches. The result
   * has the same bits whenever the partitions are the same. Partitions may differ in length.
   *
   * <p>Spark needs a free slot for every partition at once, and no dynamic allocation. If a task
   * fails it restarts them all, and they go on with the first round that was not applied. The
   * client's timeout must cover the slowest batch.
   */
  public static <T> void sync(PsHandle ps, JavaRDD<T> data, int batchSize, Learner<T> learner) {
    checkSize(batchSize);
    String job = "spark-" + UUID.randomUUID();
    BarrierStage.run(data, rows -> work(ps, job, rows, batchSize, learner));
  }

  private static <T> long work(
      PsHandle ps, String job, Iterator<T> rows, int batchSize, Learner<T> learner)
      throws Exception {
    BarrierTaskContext task = BarrierTaskContext.get();
    PsClient client =
        ps.builder()
            .job(job)
            .worker(task.partitionId(), task.numPartitions())
            .mode(Mode.sync())
            .build();
    try {
      long applied = client.round();
      var batches = new Batches<>(client, rows, batchSize, null);
      boolean more = batches.advance();
      while (more && batches.number() < applied) {
        more = batches.advance();
      }
      // Only now has every task of an earlier attempt been shut out, and every rank rejoined.
      task.barrier();
      client.barrier("joined"); // or a rank with nothing left could seem to end the job's run
      for (; more; more = batches.advance()) {
        learner.learn(batches);
        client.step();
      }
      client.close();
      return batches.number();
    } finally {
      client.abort(); // closing after a failure would apply half a batch, and excuse this rank
    }
  }

  private static void checkSize(int batchSize) {
    if (batchSize < 1) {
      throw new IllegalArgumentException("a batch needs at least 1 row, got " + batchSize);
    }
  }
}
