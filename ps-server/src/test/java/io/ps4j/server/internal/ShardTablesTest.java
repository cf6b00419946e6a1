package io.ps4j.server.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.internal.Sweep;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ShardTablesTest {
  private static final int LIMIT = 8 << 20;
  private static final Bounds BOUNDS =
      new Bounds(LIMIT, LIMIT, 1 << 16, 64, 64, 64, LIMIT, LIMIT, LIMIT, Duration.ofDays(1));

  private static final class Copy {
    final Host host = Host.scratch(BOUNDS, DataDirectory.anywhere());
    final Shard shard = host.shards().owned.get(0);
    final ShardTables stores = new ShardTables(shard, host.tables(), any -> {});

    void add(int id, int length, float value) {
      var spec = DenseSpec.builder("t" + id, length).initializer(Initializer.constant(value));
      HostedTable table = HostedTable.of(spec.build(), id, id + 1, host.shards(), host.budget());
      host.tables().install(table);
      stores.fit(table, true);
    }
  }

  private final Copy primary = new Copy();
  private final Copy learner = new Copy();

  @Test
  void manySmallTablesAreRetoldInOneBatch() {
    for (int id = 0; id < 20; id++) {
      addTable(id, 10);
    }

    assertThat(bytesOfBatches()).hasSize(1);
    assertThat(learner.stores.digest()).isEqualTo(primary.stores.digest());
  }

  @Test
  void aLargeTableIsRetoldInBatchesOfBoundedSize() {
    addTable(0, 1 << 20);

    assertThat(bytesOfBatches()).hasSizeGreaterThan(8).allMatch(bytes -> bytes < 300 << 10);
    assertThat(learner.stores.digest()).isEqualTo(primary.stores.digest());
  }

  private void addTable(int id, int length) {
    primary.shard.notes.setWanted(true);
    primary.add(id, length, 1);
    learner.add(id, length, 2);
  }

  private List<Integer> bytesOfBatches() {
    assertThat(learner.stores.digest()).isNotEqualTo(primary.stores.digest());
    Notes notes = primary.shard.notes;
    List<Integer> sizes = new ArrayList<>();
    Sweep retelling = primary.stores.retelling();
    for (boolean more = true; more; ) {
      more = primary.stores.noteBatchOf(retelling);
      int size = notes.size();
      sizes.add(size);
      var batch = notes.detach().bytes().limit(size).order(ByteOrder.LITTLE_ENDIAN);
      Notes.read(batch, (kind, change) -> learner.stores.replay(change));
    }
    return sizes;
  }
}
