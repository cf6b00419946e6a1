package io.ps4j.server.internal.council;

import static io.ps4j.server.internal.council.Chamber.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.ps4j.client.PsException;
import io.ps4j.client.internal.security.Credentials;
import io.ps4j.proto.internal.Address;
import io.ps4j.proto.v1.CouncilMessage;
import io.ps4j.proto.v1.Proposal;
import io.ps4j.proto.v1.ServerEntry.State;
import io.ps4j.proto.v1.Topology;
import io.ps4j.server.LocalCluster;
import io.ps4j.server.contract.Slow;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Slow
class CouncilTest {
  private static final Charter THREE = Proposals.charter(3, 12, 2);
  private static final Proposal CREATE = Proposals.create(Proposals.table("items", 7));

  private final Path directory;
  private final Chamber chamber;

  CouncilTest(@TempDir Path directory) {
    this.directory = directory;
    chamber = new Chamber(directory);
  }

  @AfterEach
  void close() {
    chamber.close();
  }

  @Test
  void oneServerGrowsToTwoAndHandsEverythingOver() throws IOException {
    chamber.start(Proposals.charter(1, 4, 1), 0);
    RaftCouncil founder = chamber.seat(0);
    assertThat(founder.propose(CREATE).join().getTablesList()).hasSize(1);
    assertThatThrownBy(founder.propose(Proposals.drain(0, false))::join)
        .hasCauseInstanceOf(IllegalArgumentException.class);
    for (int entry = 0; entry < 2 * RaftSettings.SNAPSHOT_ENTRIES; entry++) {
      founder.propose(Proposal.newBuilder().setCheckpoint("day-" + entry).build()).join();
    }
    try (Stream<Path> files = Files.walk(directory)) {
      assertThat(files.map(file -> file.getFileName().toString()))
          .anyMatch(name -> name.startsWith("snapshot."))
          .noneMatch(name -> name.startsWith("log_0-"));
    }

    chamber.join(1, 0);
    until(() -> founder.voters().size() == 2);
    founder.propose(Proposals.drain(0, false)).join();
    chamber.settle(1);
    chamber.untilState(0, 0, State.LEFT);
    assertThat(founder.holdsLease()).isFalse();
    chamber.kill(0);

    Topology topology = chamber.seat(1).propose(Proposals.READ).join();
    assertThat(topology.getTablesList()).hasSize(1);
    assertThat(Proposals.primariesOn(topology, 1)).isEqualTo(4);
    assertThat(directory.toFile().list()).hasSize(1);
  }

  @Test
  void aKilledLeaderIsReplacedAndRejoinsWithOrWithoutItsLog() {
    chamber.start(THREE, 0, 1, 2);
    chamber.seat(2).propose(CREATE).join();
    for (boolean forget : new boolean[] {false, true}) {
      int victim = chamber.leader();
      int other = (victim + 1) % 3;
      if (forget) {
        chamber.killAndForget(victim);
      } else {
        chamber.kill(victim);
      }
      chamber.untilState(other, victim, State.DOWN);
      assertThat(Proposals.copiesOn(chamber.settle(other), victim)).isZero();

      chamber.start(THREE, victim);
      Topology topology = chamber.settle(victim);
      assertThat(Proposals.copiesOn(topology, victim)).isEqualTo(8);
      assertThat(topology.getTables(0).getLostShardsList()).isEmpty();
    }
    chamber.kill(chamber.leader());
    assertThat(chamber.seat(chamber.leader()).propose(Proposals.READ).join().getTablesList())
        .hasSize(1);
  }

  @Test
  void aLeaderThatIsCutOffLosesItsLeaseAndComesBackAsALearner() {
    chamber.start(THREE, 0, 1, 2);
    int victim = chamber.leader();
    int other = (victim + 1) % 3;
    chamber.cut(victim, other);
    chamber.cut(victim, (victim + 2) % 3);

    chamber.untilState(other, victim, State.DOWN);
    until(() -> !chamber.seat(victim).holdsLease() && chamber.seat(other).holdsLease());
    assertThat(chamber.seat(victim).topology().getServers(victim).getState()).isEqualTo(State.UP);

    chamber.heal();
    until(() -> chamber.seat(victim).holdsLease());
    Topology topology = chamber.seat(victim).topology();
    assertThat(Proposals.copiesOn(topology, victim)).isZero();
    assertThat(topology.getChainsList()).anyMatch(chain -> Draft.has(chain, victim));
  }

  @Test
  void aLeaderThatTwoOfFiveCannotReachStepsDownAndGoes() {
    chamber.start(Proposals.charter(5, 10, 2), 0, 1, 2, 3, 4);
    int victim = chamber.leader();
    chamber.cut(victim, (victim + 1) % 5);
    chamber.cut(victim, (victim + 2) % 5);

    chamber.untilState(victim, victim, State.DOWN);
    assertThat(chamber.seat(victim).holdsLease()).isFalse();
    assertThat(chamber.seat(victim).propose(CREATE).join().getServersList())
        .filteredOn(server -> server.getState() == State.UP)
        .hasSize(4);
  }

  @Test
  void aServerJoinsLeavesAndJoinsAgain() {
    chamber.start(THREE, 0, 1, 2);
    chamber.join(3, 1);
    assertThat(Proposals.primariesOn(chamber.settle(3), 3)).isEqualTo(3);
    until(() -> chamber.seat(0).voters().size() == 4);

    chamber.seat(0).propose(Proposals.drain(3, false)).join();
    chamber.settle(0);
    chamber.untilState(3, 3, State.LEFT);
    chamber.kill(3);

    chamber.join(3, 2);
    until(() -> chamber.seat(0).voters().size() == 4);
    chamber.kill(0);
    until(() -> chamber.seat(3).voters().equals(List.of(1, 2, 3)));
    assertThat(Proposals.copiesOn(chamber.settle(3), 3)).isEqualTo(8);
  }

  @Test
  void aNewcomerVotesThoughTheLeaderDiedBeforeTellingIt() {
    chamber.start(THREE, 0, 1, 2);
    int leader = chamber.leader();
    Set<Address> told = ConcurrentHashMap.newKeySet();
    chamber.loseIf(
        (to, message) -> {
          AppendEntriesRequestProto append = appendIn(message);
          boolean changesVoters =
              append.getEntriesList().stream()
                  .anyMatch(entry -> entry.getConfigurationEntry().getOldPeersCount() > 0);
          if (to.equals(Proposals.address(3))) {
            return append.hasServerRequest() && (changesVoters || !append.getInitializing());
          }
          if (changesVoters) {
            told.add(to);
          }
          return false;
        });

    chamber.join(3, leader);
    until(() -> told.size() == 2);
    chamber.kill(leader);
    chamber.loseIf((to, message) -> false);

    chamber.untilState(3, leader, State.DOWN);
  }

  private static AppendEntriesRequestProto appendIn(ByteString message) {
    try {
      return AppendEntriesRequestProto.parseFrom(
          CouncilMessage.parseFrom(message).getAppendEntries().toByteArray());
    } catch (IOException unreadable) {
      throw new UncheckedIOException(unreadable);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void foundersThatAllRestartKeepTheTablesAndLoseEveryShard(int withoutLogs) {
    chamber.start(THREE, 0, 1, 2);
    chamber.seat(0).propose(CREATE).join();
    int keeper = chamber.leader();
    chamber.kill(keeper);
    for (int other = 1; other < 3; other++) {
      if (other <= withoutLogs) {
        chamber.seat((keeper + other) % 3).forgetOnClose();
      }
      chamber.kill((keeper + other) % 3);
    }

    chamber.start(THREE, keeper, (keeper + 1) % 3, (keeper + 2) % 3);
    Topology topology = chamber.settle(0);
    assertThat(topology.getTables(0).getLostShardsList()).hasSize(12);
    assertThat(topology.getChainsList()).allMatch(chain -> chain.getCopiesCount() == 2);
  }

  @Test
  void aLateFounderIsGivenUpAndJoinsOnlyWithTheRightSettingsAndWithoutItsOldLog() {
    chamber.start(THREE, 0, 1, 2);
    chamber.seat(2).propose(CREATE).join();
    chamber.kill(2);
    chamber.killAndForget(0);
    chamber.killAndForget(1);

    chamber.start(THREE, 0, 1);
    assertThatThrownBy(chamber.launch(Proposals.charter(3, 12, 3), 2).admission()::join)
        .hasCauseInstanceOf(IllegalArgumentException.class)
        .hasMessageMatching(".*--replicas 2 .* but this server with .*--replicas 3 .*");
    chamber.kill(2);
    chamber.untilState(0, 2, State.DOWN);

    chamber.start(THREE, 2);
    assertThat(chamber.settle(2).getTablesList()).isEmpty();
    chamber.kill(0);
    chamber.untilState(2, 0, State.DOWN);
  }

  @Test
  void aFixedClusterCannotBeJoined() {
    try (LocalCluster fixed = LocalCluster.start(1)) {
      List<Address> seeds = Address.parseList(fixed.servers());

      assertThatThrownBy(
              () -> Councils.join(seeds, Proposals.address(0), directory, Credentials.NONE))
          .isInstanceOf(PsException.class)
          .hasMessageContaining(fixed.servers() + " (it is not in an elastic cluster");
    }
  }
}
