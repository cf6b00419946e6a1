package io.ps4j.client;

import io.ps4j.client.internal.PostOffice;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/**
 * A worker's own service, through which the workers of a job exchange messages and rows directly.
 * {@link PsClient#messenger} starts it, and it closes with its client. Thread-safe.
 *
 * <pre>{@code
 * Messenger messenger = ps.messenger();
 * messenger.handle(GREETING, (sender, payload) -> answerTo(payload));
 * byte[] reply = messenger.send(1, GREETING, question);
 * }</pre>
 *
 * <p>Input arrays are copied before a call returns, also an async one.
 */
public final class Messenger {
  final PostOffice office;

  Messenger(PostOffice office) {
    this.office = office;
  }

  /** The {@code HOST:PORT} at which the other workers reach this one. */
  public String address() {
    return office.address().toString();
  }

  /** The port that it listens on. */
  public int port() {
    return office.port();
  }

  /**
   * Waits until every worker has started its messenger or has left, and returns the addresses of
   * those that have not left, by rank. Sending needs no such call first.
   *
   * @throws PsTimeoutException naming the ranks that it waited for, after the client's timeout
   */
  public Map<Integer, String> addresses() {
    return office.addresses();
  }

  /** As {@link #addresses}. */
  public CompletableFuture<Map<Integer, String>> addressesAsync() {
    return office.addressesAsync();
  }

  /**
   * Answers the messages of this type from now on, in place of any earlier handler, and also those
   * that are waiting for one.
   *
   * @param type from 0 to 999
   */
  public void handle(int type, MessageHandler handler) {
    office.inbox().register(type, Objects.requireNonNull(handler, "handler"));
  }

  /**
   * Runs the handler that worker {@code rank} has for this type, and returns its reply. However
   * often the message is retried, the handler runs once. After a timeout or a lost receiver it has
   * run once or not at all.
   *
   * @param payload up to 64 MiB
   * @throws IllegalArgumentException if the job has no such rank
   * @throws PsInvalidCallException if the receiver has no handler for the type
   * @throws PsUnreachableException if the receiver has left, has died or cannot be reached
   * @throws PsReplacedException if another process has taken this worker's rank
   * @throws PsException if the handler has thrown
   */
  public byte[] send(int rank, int type, byte[] payload) {
    return office.outbox().send(rank, type, payload);
  }

  /**
   * As {@link #send}. Async messages have no order among themselves. The client's flush, barriers
   * and close wait for them, and report their failures, as for pushes. It waits before it returns
   * only while as many messages or bytes are in flight as the client allows for its calls.
   */
  public CompletableFuture<byte[]> sendAsync(int rank, int type, byte[] payload) {
    return office.outbox().sendAsync(rank, type, payload);
  }

  /**
   * Sends each row to the ranks chosen for it, and returns the rows that were chosen for this one.
   * It is a collective: every worker that has not left calls it with the same {@code dim}, if need
   * be with no rows, and in the same order among its other collectives. It has the client's
   * timeout.
   *
   * @param rows {@code n x dim} floats
   * @param targets {@code n x topK} ranks, with -1 for none. A row goes once to a rank that it
   *     names twice.
   * @throws PsTimeoutException naming the ranks that it waited for; call again with the same rows
   *     and targets to go on with it
   * @throws PsUnreachableException as soon as one of them has died
   * @throws PsInvalidCallException on every worker, if one has rows for a rank that has left
   */
  public Dispatched dispatch(float[] rows, int dim, int[] targets, int topK) {
    return new Dispatched(office.allToAll().dispatch(rows, dim, targets, topK));
  }

  /**
   * As {@link #dispatch}. Async dispatches and other collectives run in the order of their calls.
   */
  public CompletableFuture<Dispatched> dispatchAsync(
      float[] rows, int dim, int[] targets, int topK) {
    return office.allToAll().dispatchAsync(rows, dim, targets, topK).thenApply(Dispatched::new);
  }

  /** As {@link #combine(Dispatched, float[], int, float[])}, for results as wide as the rows. */
  public float[] combine(Dispatched handle, float[] results, float[] weights) {
    return combine(handle, results, handle.dim(), weights);
  }

  /**
   * Sends each result to where its row came from, and returns a row for each one that this worker
   * dispatched, in their order. Row {@code i} is the sum of {@code weights[i * topK + k]} times the
   * result from {@code targets[i * topK + k]}, added to zero by ascending {@code k}, so its bits do
   * not depend on timing.
   *
   * <p>It waits only for the workers that this one exchanged rows with, and fails as {@link
   * #dispatch} does. After a failure it can be called again, with the same results.
   *
   * @param results {@code handle.count() x dim} floats, in the order of the handle's rows
   * @param dim the floats in a result, the same on every worker
   * @param weights one for each of the dispatch's targets; that of a -1 is not read
   * @throws IllegalStateException if the handle has been combined
   */
  public float[] combine(Dispatched handle, float[] results, int dim, float[] weights) {
    return office.allToAll().combine(handle.delivery, results, dim, weights);
  }

  /** As {@link #combine(Dispatched, float[], float[])}. */
  public CompletableFuture<float[]> combineAsync(
      Dispatched handle, float[] results, float[] weights) {
    return combineAsync(handle, results, handle.dim(), weights);
  }

  /** As {@link #combine(Dispatched, float[], int, float[])}. */
  public CompletableFuture<float[]> combineAsync(
      Dispatched handle, float[] results, int dim, float[] weights) {
    return office.allToAll().combineAsync(handle.delivery, results, dim, weights);
  }
}
