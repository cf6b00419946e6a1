package io.ps4j.server.internal;

import io.ps4j.proto.v1.ErrorKind;
import io.ps4j.proto.v1.TableInfo;
import io.ps4j.server.internal.Availability.Access;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.internal.MemoryBudget;
import io.ps4j.table.internal.checkpoint.CheckpointDirectory;
import io.ps4j.table.internal.checkpoint.Manifest;
import io.ps4j.table.internal.checkpoint.TableReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Brings this server's tables to what a checkpoint has. Closing it undoes what can be undone. */
final class Loader implements AutoCloseable {
  /*
   * If the budget has room for both, the new tables are built beside the live ones, which reads the
   * files once, and are swapped in. If not, a first reading verifies and counts, the live tables are
   * freed, and a second reading builds. A follower that lacks only deltas applies them in place.
   *
   * No server opens its tables before all have replaced theirs. So one that is cut off before it
   * has changed anything can open the old ones again, and any other leaves them unavailable.
   *
   * In an elastic cluster the topology says that instead, and makes the tables that are missing. A
   * server replaces the shards that it serves, and then tells their other copies.
   */

  private static final class Target {
    final Manifest.Table saved;
    final TableInfo info;

    /** The saves to read, oldest first. */
    List<Manifest> chain;

    @Nullable HostedTable live;
    @Nullable HostedTable built;
    Access accessBefore = Access.OPEN;
    boolean onlyDeltas;
    boolean created;

    Target(Manifest.Table saved, TableInfo info, List<Manifest> chain) {
      this.saved = saved;
      this.info = info;
      this.chain = chain;
    }

    HostedTable live() {
      return Objects.requireNonNull(live);
    }

    HostedTable filled() {
      return built != null ? built : live();
    }
  }

  private final Tenure tenure;
  private final Host host;
  private final boolean elastic;
  private final CheckpointDirectory directory;
  private final boolean follow;
  private final ChainReader reader;
  private final List<Target> targets = new ArrayList<>();
  private final Reservation reserved;

  /** The most that the tables which are filled in place take on the way. */
  private long peakBytes;

  private long savedAtMillis;
  private boolean builtBeside;
  private boolean replacing;
  private boolean opened;

  Loader(Tenure tenure, CheckpointDirectory directory, boolean follow, Job job) {
    this.tenure = tenure;
    this.host = tenure.host;
    this.elastic = host.shards().map.isElastic();
    this.directory = directory;
    this.follow = follow;
    this.reader = new ChainReader(directory, host.shards(), job);
    this.reserved = new Reservation(host.budget());
  }

  /** Checks the specs against those of the live tables, and opens the files. */
  void choose(Manifest manifest, List<TableInfo> tables) {
    savedAtMillis = manifest.savedAtMillis();
    host.tables()
        .checkRoomFor(
            tables.stream().filter(one -> host.tables().byUid(one.getUid()).isEmpty()).count());
    for (TableInfo info : tables) {
      Manifest.Table saved = manifest.table(info.getDefinition().getName()).orElseThrow();
      Target target = new Target(saved, info, directory.chainOf(saved));
      targets.add(target);
      host.tables().byName(saved.spec().name()).ifPresent(live -> match(target, live));
      reader.add(saved.spec().name(), target.chain);
    }
  }

  /** Checks checksums and capacity. The live tables keep their contents. */
  void verify() {
    List<Target> whole = wholeTargets();
    long room = host.budget().rows().free() + liveBytes(targets, host.shards().held);
    builtBeside = hasRoomBeside(whole) && tryToBuild(whole);
    reserveRoom(unreadTargets());
    checkRoomForBackups(room);
  }

  /** Makes calls wait, though not a follower's lookups, and creates the tables that are missing. */
  void fence() {
    for (Target target : targets) {
      if (target.live == null && !elastic) {
        // It only holds the name until its contents come, so the budget need not know of it.
        HostedTable table = newTable(target, MemoryBudget.unbounded());
        table.release();
        table.setAccess(Access.LOADING);
        host.tables().install(table);
        target.live = table;
        target.created = true;
      } else if (target.live != null && !target.onlyDeltas) {
        boolean serves = follow && builtBeside && target.accessBefore == Access.OPEN;
        target.live.setAccess(serves ? Access.READ_ONLY : Access.LOADING);
      }
    }
  }

  void replace() {
    targets.stream().filter(target -> target.live == null).forEach(this::takeAgreed);
    replacing = true;
    targets.forEach(target -> target.live().forgetCheckpoints());
    if (!builtBeside) {
      wholeTargets().forEach(target -> release(target.live()));
      reserved.raiseTo(peakBytes - liveBytes(targets, host.shards().owned));
      for (Target target : wholeTargets()) {
        target.built = newTable(target, host.budget());
        reserved.handOver(TableReports.usage(target.built).getBytes());
      }
    }
    fill(unreadTargets(), reserved, 1);
    reserved.release();
    targets.forEach(this::finish);
    tenure.tellCopies(wholeTargets().stream().map(Target::live).toList());
  }

  /** Stamps the tables as having lost their latest changes, if it went back to a checkpoint. */
  void open(Optional<Path> wentBackTo) {
    for (Target target : targets) {
      HostedTable table = target.live();
      table.baseId = target.saved.storedIn().id();
      table.savedAtMillis = savedAtMillis;
      if (!elastic) {
        table.restoredFrom = wentBackTo.map(Path::toString).orElse("");
        table.restoredAtMillis = wentBackTo.isPresent() ? System.currentTimeMillis() : 0;
      }
      table.establish();
      table.setAccess(Access.OPEN);
    }
    tenure.forgetCheckpointsIfMoved();
    opened = true;
  }

  @Override
  public void close() {
    reader.close();
    reserved.release();
    for (Target target : targets) {
      discardBuilt(target);
      if (target.live == null || opened) {
        continue;
      }
      if (elastic) {
        target.live.setAccess(Access.OPEN);
      } else if (replacing) {
        target.live.establish();
        target.live.setAccess(Access.BROKEN);
      } else if (target.created) {
        host.tables().discard(target.live);
      } else {
        target.live.setAccess(target.accessBefore);
      }
    }
  }

  private void match(Target target, HostedTable live) {
    if (!live.spec.equals(target.saved.spec())) {
      throw Refusal.invalid(
          "table %s exists as %s, but the checkpoint has %s; drop it to load that"
              .formatted(live.spec.name(), live.spec, target.saved.spec()));
    }
    if (live.uid != target.info.getUid()) {
      throw live.invalid("the servers have different tables of this name; drop it and load again");
    }
    target.live = live;
    target.accessBefore = live.availability.access();
    if (elastic && target.accessBefore != Access.OPEN) {
      live.setAccess(Access.LOADING);
    }
    List<Long> ids = target.chain.stream().map(save -> save.generation().id()).toList();
    int held = ids.indexOf(live.baseId);
    if (follow && held >= 0 && live.availability.isOpen()) {
      live.setAccess(Access.READ_ONLY);
      target.onlyDeltas = TableReports.state(live).getUnchanged();
      if (target.onlyDeltas) {
        target.chain = target.chain.subList(held + 1, ids.size());
      } else {
        live.setAccess(Access.OPEN);
      }
    }
  }

  private void takeAgreed(Target target) {
    target.live = host.tables().byUid(target.info.getUid()).orElseThrow(Tables::gone);
    target.live.setAccess(Access.LOADING);
  }

  private void release(HostedTable live) {
    if (elastic) {
      live.release(host.shards().owned);
    } else {
      live.release();
    }
  }

  /** It has not read the shards that it backs up, and takes them to be as large as its own. */
  private void checkRoomForBackups(long room) {
    Shards shards = host.shards();
    long own = peakBytes;
    for (Target target : targets) {
      own += target.built == null ? 0 : TableReports.usage(target.built).getBytes();
    }
    long needed = own / shards.owned.size() * shards.held.size();
    if (shards.held.size() > shards.owned.size() && needed > room) {
      throw Budgets.noRoom("the checkpoint with its replicas", needed, room, host.budget());
    }
  }

  /** Running out halfway is harmless only if no table that is training needs the memory. */
  private boolean hasRoomBeside(List<Target> whole) {
    Shards shards = host.shards();
    double share = (double) shards.owned.size() / shards.map.shardCount();
    long dense = 0;
    long sparse = 0;
    for (Target target : whole) {
      if (target.saved.spec() instanceof DenseSpec spec) {
        dense += HostedTable.Dense.bytesFor(spec, shards);
      } else {
        sparse += (long) (1.25 * share * target.saved.memoryBytes());
      }
    }
    long free = host.budget().rows().free();
    return dense + (host.budget().used() == 0 ? 0 : sparse) <= free;
  }

  private boolean tryToBuild(List<Target> whole) {
    whole.forEach(target -> target.built = newTable(target, host.budget()));
    try {
      fill(whole, null, whole.size() == targets.size() ? 1 : 0.5);
      return true;
    } catch (Refusal refusal) {
      if (refusal.kind != ErrorKind.FULL) {
        throw refusal;
      }
      whole.forEach(Loader::discardBuilt);
      return false;
    }
  }

  private void fill(List<Target> chosen, @Nullable Reservation reservation, double progressShare) {
    Map<String, TableReader> fillers = new HashMap<>();
    for (Target target : chosen) {
      if (!target.chain.isEmpty()) {
        target.filled().forEachStore(store -> store.sources().release(any -> true));
      }
      fillers.put(
          target.saved.spec().name(),
          new TableFiller(target.filled(), target.saved, host, reservation));
    }
    reader.read(fillers, progressShare, () -> chosen.forEach(this::compact));
  }

  /** What one delta has removed from a table, another table may need for the next. */
  private void compact(Target target) {
    if (target.filled() instanceof HostedTable.Sparse sparse) {
      Upkeep.compact(host.shards(), sparse);
    }
  }

  /** A chain passes through each of its saves, so the largest of them has to fit. */
  private void reserveRoom(List<Target> unread) {
    Map<String, Census> censuses = new HashMap<>();
    for (Target target : unread) {
      Census census = new Census(target.saved.spec(), host.shards());
      if (target.onlyDeltas) {
        census.startFrom(target.live());
      }
      censuses.put(target.saved.spec().name(), census);
    }
    reader.read(
        Map.copyOf(censuses),
        0.3,
        () ->
            peakBytes =
                Math.max(peakBytes, censuses.values().stream().mapToLong(Census::bytes).sum()));
    long freed = liveBytes(unread, host.shards().owned);
    if (!reserved.tryHold(Math.max(0, peakBytes - freed))) {
      long room = host.budget().rows().free() + freed;
      throw Budgets.noRoom("the checkpoint", peakBytes, room, host.budget());
    }
  }

  private static long liveBytes(List<Target> chosen, List<Shard> shards) {
    return chosen.stream()
        .mapToLong(one -> one.live == null ? 0 : TableReports.usage(one.live, shards).getBytes())
        .sum();
  }

  private void finish(Target target) {
    HostedTable filled = target.filled();
    filled.clock.holdAt(target.saved.clockMicros());
    if (!follow) {
      filled.clock.resume(); // a follower's rows expire when the deltas say so
    }
    filled.forEachStore(
        store -> {
          store.setLearningRate(target.saved.learningRate());
          store.markSaved();
        });
    if (target.built != null) {
      if (!elastic) {
        target.live().clock = target.built.clock;
      }
      target.live().swapWith(target.built);
      discardBuilt(target);
    }
  }

  private List<Target> wholeTargets() {
    return targets.stream().filter(target -> !target.onlyDeltas).toList();
  }

  /** Those that are filled only once every server has verified its part. */
  private List<Target> unreadTargets() {
    return targets.stream().filter(target -> target.onlyDeltas || !builtBeside).toList();
  }

  private HostedTable newTable(Target target, MemoryBudget budget) {
    TableInfo info = target.info;
    return HostedTable.of(target.saved.spec(), info.getId(), info.getUid(), host.shards(), budget);
  }

  private static void discardBuilt(Target target) {
    if (target.built != null) {
      target.built.release();
      target.built = null;
    }
  }
}
