package io.ps4j.client.internal;

import io.ps4j.client.PsException;
import io.ps4j.client.PsInvalidCallException;
import io.ps4j.client.PsTimeoutException;
import io.ps4j.client.internal.Delivery.Source;
import io.ps4j.client.internal.Mailboxes.Mailbox;
import io.ps4j.proto.v1.Attendee;
import io.ps4j.proto.v1.Holder;
import io.ps4j.proto.v1.Meeting;
import io.ps4j.proto.v1.RowChunk;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** dispatch and combine. Thread-safe. */
public final class AllToAll {
  /*
   * A dispatch starts with a meeting at the lead, which settles who takes part and names whoever is
   * missing. Each worker has opened its mailboxes by then, under the ticket with which it attends,
   * so rows go only to a worker that is waiting for them, and there is no count of rounds on which a
   * failure or a replacement could make the workers disagree. Then each sends every other one a
   * parcel, if only an empty one. A combine retraces the parcels that had rows, and needs no meeting.
   */

  private static final int[] NO_ROWS = {};

  private final Cluster cluster;
  private final Teamwork team;
  private final Membership membership;
  private final Roster roster;
  private final Mailboxes mailboxes;
  private final Courier courier;
  private final int ownRank;
  private final RowChunk.Encoding encoding;

  /** The others may have gone on with a dispatch that timed out here, so a repeat takes it up. */
  private @Nullable Attempt unfinished;

  AllToAll(
      Cluster cluster,
      Teamwork team,
      Roster roster,
      Mailboxes mailboxes,
      ClientSettings toWorkers) {
    this.cluster = cluster;
    this.team = team;
    this.membership = team.membership();
    this.roster = roster;
    this.mailboxes = mailboxes;
    courier = new Courier(cluster, roster, toWorkers);
    ownRank = cluster.settings().rank();
    encoding = cluster.encoder().dispatched;
  }

  public Delivery dispatch(float[] rows, int dim, int[] targets, int topK) {
    var result = new CompletableFuture<Delivery>();
    team.runInOrder(dispatching(rows, dim, targets, topK, result));
    return result.join();
  }

  public CompletableFuture<Delivery> dispatchAsync(float[] rows, int dim, int[] targets, int topK) {
    var result = new CompletableFuture<Delivery>();
    return team.startInOrder(dispatching(rows, dim, targets, topK, result))
        .thenCompose(done -> result);
  }

  public float[] combine(Delivery delivery, float[] results, int dim, float[] weights) {
    return combining(delivery, results, dim, weights).get();
  }

  public CompletableFuture<float[]> combineAsync(
      Delivery delivery, float[] results, int dim, float[] weights) {
    return cluster.calls().startReadingSteps(combining(delivery, results, dim, weights));
  }

  void close() {
    courier.close();
  }

  private Runnable dispatching(
      float[] rows, int dim, int[] targets, int topK, CompletableFuture<Delivery> result) {
    var destinations =
        new Targets(rows.length, dim, targets, topK, cluster.settings().workerCount());
    membership.checkOpen();
    float[] copy = rows.clone();
    RowCodec.check(encoding, copy, dim);
    return () -> result.complete(runDispatch(copy, dim, destinations));
  }

  private synchronized Delivery runDispatch(float[] rows, int dim, Targets destinations) {
    String name = "dispatch of rows of " + dim + " floats";
    long deadline = membership.deadline();
    Attempt attempt = unfinished;
    if (attempt == null || !attempt.isOf(rows, dim, destinations)) {
      attempt = new Attempt(rows, dim, destinations);
      unfinished = attempt;
    }
    var meeting = Meeting.newBuilder().setKind(Meeting.Kind.COLLECTIVE).setTicket(attempt.ticket);
    List<Attendee> attendees =
        membership.meet(name, meeting.setPurpose(name), deadline).getAttendeesList();
    unfinished = null;
    try {
      List<Holder> holders =
          attendees.stream()
              .map(one -> roster.of(name, one.getRank(), one.getIncarnation(), deadline))
              .toList();
      swapRows(name, attempt, attendees, holders, deadline);
      return unpack(attempt, attendees, holders);
    } catch (PsException failure) {
      if (failure instanceof PsTimeoutException || Waits.isPast(deadline)) {
        unfinished = attempt;
      }
      throw failure;
    } finally {
      if (unfinished == null) {
        attempt.arrivals.close();
      }
    }
  }

  /** A worker whose rows cannot all go tells the others so, who would wait for them. */
  private void swapRows(
      String name, Attempt attempt, List<Attendee> attendees, List<Holder> holders, long deadline) {
    String failure = failureOf(name, attempt.destinations, attendees);
    var swap = new Swap(cluster, roster, courier, name, deadline);
    for (int i = 0; i < holders.size(); i++) {
      Holder other = holders.get(i);
      if (other.getRank() == ownRank) {
        continue;
      }
      var heading = RowChunk.newBuilder().setTicket(attendees.get(i).getTicket());
      heading.setDim(attempt.dim);
      if (failure.isEmpty()) {
        swap.send(other, heading, attempt.rows, attempt.destinations.rowsFor(other.getRank()));
        swap.expect(other, attempt.arrivals.from(other.getIncarnation()));
      } else {
        swap.send(other, heading.setFailure(failure), attempt.rows, NO_ROWS);
      }
    }
    swap.await(membership);
    if (!failure.isEmpty()) {
      throw new PsInvalidCallException(failure);
    }
  }

  /** Empty if every row can go where it should. */
  private String failureOf(String name, Targets destinations, List<Attendee> attendees) {
    Set<Integer> present = attendees.stream().map(Attendee::getRank).collect(Collectors.toSet());
    for (int rank = 0; rank < cluster.settings().workerCount(); rank++) {
      if (destinations.rowsFor(rank).length > 0 && !present.contains(rank)) {
        return "%s failed: worker %d has rows for worker %d, which has left the job"
            .formatted(name, ownRank, rank);
      }
    }
    return "";
  }

  private Delivery unpack(Attempt attempt, List<Attendee> attendees, List<Holder> holders) {
    List<Source> sources = new ArrayList<>();
    int firstRow = 0;
    for (int i = 0; i < holders.size(); i++) {
      Holder holder = holders.get(i);
      int count =
          holder.getRank() == ownRank
              ? attempt.destinations.rowsFor(ownRank).length
              : attempt.arrivals.from(holder.getIncarnation()).count();
      sources.add(new Source(holder, attendees.get(i).getTicket(), firstRow, count));
      firstRow += count;
    }
    var delivery = new Delivery(this, attempt.destinations, attempt.results, sources, attempt.dim);
    for (Source source : sources) {
      if (source.holder().getRank() == ownRank) {
        delivery.fillOwn(source, attempt.rows);
        RowCodec.round(encoding, delivery.rows(), attempt.dim, source.firstRow(), source.count());
      } else {
        delivery.fill(source, attempt.arrivals.from(source.holder().getIncarnation()));
      }
    }
    return delivery;
  }

  private Supplier<float[]> combining(
      Delivery delivery, float[] results, int dim, float[] weights) {
    if (delivery.owner != this) {
      throw new IllegalArgumentException("the handle is from another worker's dispatch");
    }
    delivery.destinations.checkResults(dim, weights);
    long needed = (long) delivery.count() * dim;
    if (results.length != needed) {
      throw new IllegalArgumentException(
          "%d rows have come, so results of dim %d need %d floats, got %d"
              .formatted(delivery.count(), dim, needed, results.length));
    }
    membership.checkOpen();
    float[] resultsCopy = results.clone();
    RowCodec.check(encoding, resultsCopy, dim);
    float[] weightsCopy = weights.clone();
    if (delivery.combined.getAndSet(true)) {
      throw new IllegalStateException("this dispatch has been combined; dispatch again");
    }
    return () -> {
      try {
        float[] sums =
            delivery.destinations.sum(swapResults(delivery, resultsCopy, dim), dim, weightsCopy);
        delivery.results.close();
        return sums;
      } catch (RuntimeException failure) {
        delivery.combined.set(false);
        throw failure;
      }
    };
  }

  /** Returns the results for this worker's rows, by the rank that made them. */
  private float[][] swapResults(Delivery delivery, float[] results, int dim) {
    String name = "combine of rows of " + dim + " floats";
    var swap = new Swap(cluster, roster, courier, name, membership.deadline());
    float[][] byRank = new float[cluster.settings().workerCount()][];
    Map<Integer, Parcel> parcels = new TreeMap<>();
    for (Source source : delivery.sources) {
      Holder other = source.holder();
      int first = source.firstRow();
      int end = first + source.count();
      if (other.getRank() == ownRank) {
        byRank[ownRank] = Arrays.copyOfRange(results, first * dim, end * dim);
        RowCodec.round(encoding, byRank[ownRank], dim, 0, source.count());
        continue;
      }
      if (end > first) {
        var heading = RowChunk.newBuilder().setPhase(RowChunk.Phase.COMBINE).setDim(dim);
        int[] picks = IntStream.range(first, end).toArray();
        swap.send(other, heading.setTicket(source.ticket()), results, picks);
      }
      if (delivery.destinations.rowsFor(other.getRank()).length > 0) {
        Parcel parcel = delivery.results.from(other.getIncarnation());
        parcels.put(other.getRank(), parcel);
        swap.expect(other, parcel);
      }
    }
    swap.await(membership);
    parcels.forEach(
        (rank, parcel) -> {
          int count = delivery.destinations.rowsFor(rank).length;
          if (parcel.count() != count || parcel.dim() != dim) {
            throw new PsInvalidCallException(
                "%s failed: worker %d answered %d rows with %d results of %d floats"
                    .formatted(name, rank, count, parcel.count(), parcel.dim()));
          }
          byRank[rank] = new float[count * dim];
          parcel.copyRows(byRank[rank], 0);
        });
    return byRank;
  }

  /** A dispatch's input and mailboxes. */
  private final class Attempt {
    final long ticket = membership.nextTicket();
    final Mailbox arrivals = mailboxes.open(ticket, RowChunk.Phase.DISPATCH);
    final Mailbox results = mailboxes.open(ticket, RowChunk.Phase.COMBINE);
    final float[] rows;
    final int dim;
    final Targets destinations;

    Attempt(float[] rows, int dim, Targets destinations) {
      this.rows = rows;
      this.dim = dim;
      this.destinations = destinations;
    }

    boolean isOf(float[] otherRows, int otherDim, Targets others) {
      return dim == otherDim && destinations.hasTargetsOf(others) && Arrays.equals(rows, otherRows);
    }
  }
}
