package io.ps4j.server.internal;

import io.ps4j.proto.internal.Buffer;
import io.ps4j.proto.v1.Chain;
import io.ps4j.proto.v1.Digests;
import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.table.internal.Hashing;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This server's place in one shard's chain. The shard's lock guards it. */
final class Replica {
  /*
   * A change goes from the primary to each copy in turn, and is acknowledged from the last one
   * back. So every copy has all that the later ones have, and whichever is left first can take over
   * at once. A copy takes changes only in its own term, which is what fences a deposed primary.
   */

  private static final Logger LOG = LoggerFactory.getLogger(Replica.class);

  enum Role {
    NONE,
    PRIMARY,
    BACKUP,
    LEARNER
  }

  final Shard shard;
  final ShardTables tables;
  private final Map<Replicated.Kind, Replicated> parts = new EnumMap<>(Replicated.Kind.class);
  private final Tail tail;
  private final Runnable onDropOut;
  private final List<Change> pieces = new ArrayList<>();
  private Role role = Role.NONE;
  private Chain chain = Chain.getDefaultInstance();
  private long version;

  /** False for a learner that has yet to be reset in this term. */
  private boolean hasBase;

  /** Calls do not wait for learners while those are being filled, since they may be slow. */
  private boolean lenient;

  /**
   * False until it has passed a reset on in this term. Learners need no change from before that.
   */
  private boolean isPastReset;

  private boolean handingOver;
  private boolean droppedOut;

  /** A change has been made only in part. */
  private boolean damaged;

  /** As the primary, it has made a change that it could not pass on. */
  private boolean isAhead;

  Replica(Shard shard, ShardTables tables, Runnable onDropOut) {
    this.onDropOut = onDropOut;
    this.shard = shard;
    this.tables = tables;
    tail = new Tail(shard);
    parts.put(Replicated.Kind.TABLES, tables);
    parts.put(Replicated.Kind.SWEEPS, shard.sweeps);
    parts.put(Replicated.Kind.LEDGERS, shard.ledgers);
    parts.put(Replicated.Kind.STAGES, shard.stages);
    parts.put(Replicated.Kind.GROUPS, shard.groups);
    parts.put(Replicated.Kind.GEO, new ShardGeo(shard, tables.tables));
    parts.put(Replicated.Kind.CHUNKS, shard.chunks);
  }

  Role role() {
    return role;
  }

  Chain chain() {
    return chain;
  }

  boolean isHeld() {
    return role != Role.NONE;
  }

  boolean hasDroppedOut() {
    return droppedOut;
  }

  boolean leadsIn(long term) {
    return role == Role.PRIMARY && chain.getTerm() == term && !droppedOut;
  }

  boolean hasLearnersToFill() {
    return role == Role.PRIMARY && chain.getLearnersCount() > 0 && !damaged && !droppedOut;
  }

  void checkServed() {
    if (role != Role.PRIMARY) {
      throw new Refusal(ErrorKind.WRONG_ROUTE, "shard " + shard.number + " has moved away");
    }
    if (handingOver) {
      throw new Refusal(ErrorKind.BUSY, "shard " + shard.number + " is moving");
    }
    if (droppedOut || tail.isFull()) {
      throw new Refusal(ErrorKind.BUSY, "shard " + shard.number + " is waiting for its copies");
    }
    if (damaged) {
      throw new Refusal(
          ErrorKind.TABLE_GONE,
          "the last copy of shard %d is damaged; restart this server, and load a checkpoint"
              .formatted(shard.number));
    }
  }

  /**
   * Takes its place in a chain. The caller then flushes the link, and runs what this returns
   * without any lock.
   */
  Runnable adopt(Chain next, Role given, @Nullable Link successor, boolean toLearner) {
    Chain last = chain;
    chain = next;
    if (given == role && (role == Role.NONE || next.getTerm() == last.getTerm())) {
      return () -> {};
    }
    boolean isCopy = given == Role.PRIMARY || given == Role.BACKUP;
    boolean goesOn = isCopy && role != Role.NONE && next.getBorn() == last.getBorn();
    List<Commit> failed = goesOn ? List.of() : tail.clear();
    List<Commit> committed = tail.leadTo(successor, toLearner, next.getTerm());
    role = given;
    hasBase = isCopy;
    isPastReset = false;
    handingOver = false;
    damaged &= goesOn;
    isAhead &= goesOn && next.getCopiesCount() > 1;
    droppedOut &=
        goesOn && (role == Role.BACKUP || isAhead || (damaged && next.getCopiesCount() > 1));
    if (role == Role.PRIMARY) {
      pieces.clear(); // the rest has died with the last primary
    }
    shard.notes.setWanted(role == Role.PRIMARY && successor != null && !droppedOut);
    if (!goesOn) {
      version = 0;
      wipe();
    }
    tables.fitAll(isHeld());
    lenient = hasLearnersToFill();
    if (lenient) {
      parts.values().forEach(Replicated::retell);
      ship(Change.RESET | Change.FOR_LEARNERS | Change.LENIENT);
    }
    return () -> {
      failed.forEach(Commit::fail);
      committed.forEach(Commit::arrived);
    };
  }

  /** Sends off what has been noted, and has this thread's {@link Commit} wait for it. */
  void publish() {
    if (!shard.notes.areWanted()) {
      return;
    }
    boolean isWhole = false;
    try {
      tables.noteChanges();
      if (!shard.notes.hasGap() && shard.notes.size() > 0) {
        ship(lenient ? Change.LENIENT : 0);
        awaitEarlier();
      }
      isWhole = !shard.notes.hasGap();
    } finally {
      if (!isWhole) {
        LOG.error("could not pass on a change of shard {}, and gives it up", shard.number);
        shard.notes.setWanted(false);
        isAhead = true;
        dropOut();
      }
    }
  }

  /** The same for what only the learners lack. */
  void publishForLearners() {
    tables.noteChanges();
    ship(Change.FOR_LEARNERS);
    tail.awaitAll();
  }

  /** Once this is committed, the learners have every change that is ever acknowledged. */
  void insistOnLearners() {
    lenient = false;
    publishForLearners();
  }

  void awaitEarlier() {
    await(lenient);
  }

  /** Refuses all calls until the term ends. */
  void beginHandOver() {
    handingOver = true;
    tail.awaitAll();
  }

  /** False if it refuses the change. Otherwise this thread's {@link Commit} waits for the rest. */
  boolean take(Change.Arrival change) {
    boolean follows = role == Role.BACKUP || role == Role.LEARNER;
    if (!follows || droppedOut || change.term() != chain.getTerm()) {
      return false;
    }
    if (!hasBase && change.has(Change.RESET)) {
      hasBase = true;
      version = change.version() - 1;
    }
    if (!hasBase || change.version() > version + 1) {
      return false;
    }
    if (change.version() == version + 1) {
      try {
        apply(change);
        if (tail.leadsOn()) {
          tail.add(change.toKeep());
        }
      } catch (RuntimeException | OutOfMemoryError failure) {
        LOG.error("could not keep its copy of shard {}", shard.number, failure);
        damaged = true;
        dropOut();
        return false;
      }
      version++;
    }
    isPastReset |= change.has(Change.RESET);
    await(change.has(Change.LENIENT) || !isPastReset);
    return true;
  }

  /** Refuses all changes, which holds up the shard until the chain has been told. */
  void dropOut() {
    droppedOut = true;
    onDropOut.run();
  }

  /** Empty unless it is a whole copy. */
  Optional<Digests.Shard> digest() {
    if (role == Role.NONE || role == Role.LEARNER || droppedOut || !pieces.isEmpty()) {
      return Optional.empty();
    }
    long hash = 0;
    for (Replicated part : parts.values()) {
      hash = Hashing.mix(hash + part.digest());
    }
    return Optional.of(
        Digests.Shard.newBuilder()
            .setShard(shard.number)
            .setChanges(version)
            .setHash(hash)
            .build());
  }

  private void await(boolean copiesAlone) {
    if (copiesAlone) {
      tail.awaitCopies();
    } else {
      tail.awaitAll();
    }
  }

  private void ship(int flags) {
    int size = shard.notes.size();
    Buffer notes = shard.notes.detach();
    int at = 0;
    do {
      int length = Math.min(Change.MAX_BYTES, size - at);
      int own = at == 0 ? flags : (flags & ~Change.RESET) | Change.REST;
      own |= at + length < size ? Change.MORE : 0;
      tail.add(new Change(++version, own, notes.retain(), at, length, new ArrayList<>()));
      at += length;
    } while (at < size);
    notes.release();
  }

  /** Notes in pieces count only once all are here, so a change is never half made. */
  private void apply(Change.Arrival change) {
    if (!change.has(Change.REST)) {
      pieces.clear();
    }
    if (change.has(Change.FOR_LEARNERS) && role != Role.LEARNER) {
      return;
    }
    if (change.has(Change.RESET) && role == Role.LEARNER) {
      wipe();
    }
    if (!change.has(Change.MORE | Change.REST)) {
      replay(change.bytes().duplicate());
      return;
    }
    pieces.add(change.toKeep());
    if (!change.has(Change.MORE)) {
      ByteBuffer whole = ByteBuffer.allocate(pieces.stream().mapToInt(Change::length).sum());
      pieces.forEach(piece -> whole.put(piece.buffer().bytes().limit(piece.length())));
      pieces.forEach(piece -> piece.buffer().release());
      pieces.clear();
      replay(whole.flip());
    }
  }

  private void replay(ByteBuffer notes) {
    Notes.read(
        notes.order(ByteOrder.LITTLE_ENDIAN),
        (kind, change) -> Objects.requireNonNull(parts.get(kind)).replay(change));
  }

  private void wipe() {
    pieces.clear();
    parts.values().forEach(Replicated::wipe);
  }
}
