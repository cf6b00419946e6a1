package io.ps4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.ps4j.client.internal.config.Names;
import io.ps4j.client.internal.config.Setting;
import io.ps4j.table.Admission;
import io.ps4j.table.Ctr;
import io.ps4j.table.CtrRule;
import io.ps4j.table.DenseSpec;
import io.ps4j.table.Initializer;
import io.ps4j.table.Optimizer;
import io.ps4j.table.SparseSpec;
import io.ps4j.table.WeightType;
import io.ps4j.table.WhenFull;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerConfigTest {
  private static final String TABLES =
      """
      items:
        dim: 16
        initializer: {name: truncated-normal, mean: 0, std: 1e-2}
        optimizer: &shared
          name: sgd
          rate: .05
          momentum: 0.9
          nesterov: true
        seed: 18446744073709551615
        weight-type: bfloat16
        mix-keys: yes
        admission: {sightings: 3}
        when-full: evict
        expire-after: 730d
      clicks:
        dim: 9
        keep-ages: true
        ctr:
          weight-rule: naive
          embedding-rule: {name: std_adagrad, initial-g2-sum: 2}
          embedding-threshold: 0
          zero-init: false
      rare: {dim: 1, admission: {probability: 0.25}, optimizer: sum}
      net:
        length: 5_000_000_000
        initializer: {name: constant, value: -1}
        optimizer: {<<: *shared, rate: 0.5}
        seed: -2
        weightType: BFLOAT16
      """;

  private final Path file;

  ServerConfigTest(@TempDir Path directory) {
    file = directory.resolve("server.yaml");
  }

  @Test
  void tablesMeanWhatTheirBuildersDo() throws IOException {
    Optimizer shared = Optimizer.sgd(0.05f).withMomentum(0.9f).withNesterov(true);
    Ctr ctr = Ctr.of(CtrRule.naive(0.05f), CtrRule.stdAdagrad(0.05f).withInitialG2Sum(2));

    assertThat(Setting.ofFile(Files.writeString(file, TABLES)).parts().values())
        .map(TableDeclarations::read)
        .containsExactly(
            SparseSpec.builder("items", 16)
                .initializer(Initializer.truncatedNormal(0, 0.01f))
                .optimizer(shared)
                .seed(-1)
                .weightType(WeightType.BFLOAT16)
                .mixKeys(true)
                .admission(Admission.afterSightings(3))
                .whenFull(WhenFull.EVICT)
                .expireAfter(Duration.ofDays(730))
                .build(),
            SparseSpec.builder("clicks", 9)
                .keepAges(true)
                .ctr(ctr.withEmbeddingThreshold(0).withZeroInit(false))
                .build(),
            SparseSpec.builder("rare", 1).admission(Admission.byProbability(0.25f)).build(),
            DenseSpec.builder("net", 5_000_000_000L)
                .initializer(Initializer.constant(-1))
                .optimizer(shared.withLearningRate(0.5f))
                .seed(-2)
                .weightType(WeightType.BFLOAT16)
                .build());
  }

  @Test
  void noSettingOfASpecLacksAKey() {
    List<String> keys = TABLES.lines().map(line -> line.strip().replaceFirst(":.*", "")).toList();

    assertThat(
            Stream.of(SparseSpec.Builder.class, DenseSpec.Builder.class)
                .flatMap(builder -> Stream.of(builder.getDeclaredMethods()))
                .filter(one -> Modifier.isPublic(one.getModifiers()) && one.getParameterCount() > 0)
                .map(Method::getName))
        .isNotEmpty()
        .allMatch(setter -> keys.stream().anyMatch(key -> Names.same(key, setter)));
  }

  @Test
  void flagsOverrideVariablesWhichOverrideTheFileAndNothingStarts() throws IOException {
    Path data = file.resolveSibling("data");
    String text =
        """
        shards: 8
        trainers: 1
        replicas: 2
        insecure: true
        layout: Consecutive
        cluster: [127.0.0.1:1, 127.0.0.1:2]
        listen: 127.0.0.1:2
        data_dir: %s
        tables: {net: {length: 3, seed: 4}}
        """
            .formatted(data);
    var variables =
        Map.of(
            "PS4J_SHARDS", "16",
            "PS4J_REPLICAS", "1",
            "PS4J_INSECURE", "false",
            "PS4J_MEMORY", " ",
            "PADDLE_TRAINERS_NUM", "5",
            "POD_IP", "127.0.0.9");

    assertThat(linesOf(check(text, variables, "--shards", "32", "--elastic")))
        .contains(
            "shards | the command line | 32",
            "elastic | the command line | true",
            "replicas | PS4J_REPLICAS | 1",
            "insecure | PS4J_INSECURE | false",
            "trainers | PADDLE_TRAINERS_NUM | 5",
            "layout | FILE, line 5 | consecutive",
            "cluster | FILE, line 6 | 127.0.0.1:1,127.0.0.1:2",
            "listen | FILE, line 7 | 127.0.0.1:2",
            "memory | the default",
            "busy-poll-micros | the default | 200",
            "table net | FILE, line 9 | dense net [length 3, zeros(), sum(), seed 4]");
    assertThat(data).doesNotExist();
  }

  @Test
  void paddlesVariablesStandBetweenOursAndTheFile() throws IOException {
    String text = "listen: 127.0.0.1:5\ncluster: 127.0.0.1:5";
    var paddle =
        Map.of(
            "PADDLE_PSERVERS_IP_PORT_LIST", "127.0.0.2:1,127.0.0.2:2",
            "POD_IP", "127.0.0.2",
            "PADDLE_PORT", "2");

    assertThat(linesOf(check(text, paddle)))
        .contains(
            "listen | POD_IP and PADDLE_PORT | 127.0.0.2:2",
            "cluster | PADDLE_PSERVERS_IP_PORT_LIST | 127.0.0.2:1,127.0.0.2:2");
    assertThat(linesOf(check(text, paddle, "--listen", "0.0.0.0:2", "--insecure")))
        .contains("advertise | POD_IP and PADDLE_PORT | 127.0.0.2:2");
    assertThat(linesOf(check(text, paddle, "--join", "127.0.0.1:5")))
        .contains("cluster | the default", "join | the command line | 127.0.0.1:5");
  }

  @Test
  void theVariablesOfKubernetesServicesAreNoSettingsButASlipIsPointedOut() throws IOException {
    var variables =
        Map.of(
            "PS4J_PORT", "tcp://127.0.0.1:7070",
            "PS4J_PORT_7070_TCP_ADDR", "127.0.0.1",
            "PS4J_SERVICE_HOST", "127.0.0.1",
            "PS4J_HTTP_PORT", "tcp://127.0.0.1:9090",
            "PS4J_MEMROY", "1g");

    Ps4jProcess.Result result = check("", variables);

    assertThat(linesOf(result)).isEqualTo(linesOf(check("", Map.of())));
    assertThat(result.err().strip())
        .isEqualTo("ps4j serve: warning: PS4J_MEMROY is no setting; the nearest is PS4J_MEMORY");
    // No later flag may take such a name either.
    assertThat(Main.commandLine().getSubcommands().get("serve").getCommandSpec().options())
        .map(option -> Names.variableOf(Choice.keyOf(option)))
        .noneMatch(name -> name.matches(".*_(PORT|PORT_\\d.*|SERVICE_.*)"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          lisen: 127.0.0.1:1      | 2 | unknown setting 'lisen'; the nearest is 'listen'
          check: true             | 2 | unknown setting 'check'
          Trainers: 3             | 2 | trainers is also set on line 1
          layout: consecutve      | 2 | the nearest is 'consecutive'
          elastic: maybe          | 2 | true or false
          memory:                 | 2 | memory has no value
          memory: 8 gigs          | 2 | like 256MB
          shards: many            | 2 | 'many' is not an int
          shards: 0               | 2 | got 0
          listen: 7070            | 2 | is not an address
          listen: 0.0.0.0:7070    | 2 | --insecure
          checkpoint-every: 10m   | 2 | need --checkpoint-dir
          checkpoint-dir: ../up   | 2 | another --data-dir
          data-dir: a~  b         | 2 | runs on into the next line
          pod: ps4j-0             | 2 | --pod needs --cluster
          tables: [a, b]          | 2 | tables must hold settings
          tables:~ a:~ b: {dim: 1}               | 3 | table a needs either dim
          tables:~  a:~\tdim: 1~    seed: 1      | 4 | spaces, not tabs
          tables:~ a b: {dim: 1}                 | 3 | 'a b'
          tables:~ a: {dim: 1}~ a: {dim: 2}      | 4 | a is also set on line 3
          tables:~ a:~  dim: 0                   | 4 | dim must be from 1
          tables:~ a:~  dim: 1~  optimiser: sum  | 5 | the nearest is 'optimizer'
          tables:~ a:~  dim: 1~  optimizer: adgrad | 5 | the nearest is 'adagrad'
          tables:~ a:~  dim: 1~  optimizer: adam | 5 | needs the setting 'rate'
          tables:~ a:~  dim: 1~  optimizer:~   name: sgd~   rate: 0,05 | 7 | a number such as 0.05
          tables:~ a:~  dim: 1~  optimizer:~   name: sgd~   rate: -1   | 7 | at least 0
          tables:~ a:~  dim: 1~  optimizer:~   name: sgd~   momentun: 1 | 7 | the nearest is 'momentum'
          tables:~ a:~  length: 1~  mix-keys: true | 5 | is for sparse tables
          tables:~ a:~  dim: 1~  admission: 3    | 5 | {sightings: 3}
          """)
  void aFaultNamesTheFileTheLineAndTheCause(String lines, int line, String cause)
      throws IOException {
    Ps4jProcess.Result result = check("trainers: 2\n" + lines.replace('~', '\n'), Map.of());

    assertThat(result.exitCode()).isEqualTo(2);
    assertThat(result.err()).startsWith("ps4j serve: %s, line %d: ".formatted(file, line));
    assertThat(result.err()).contains(cause);
    assertThat(result.out()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"elastic: true", "replicas: 2"})
  void aLoneFounderOnAWildcardNeedsAnAddressToAdvertise(String growing) throws IOException {
    String text = growing + "\nlisten: 0.0.0.0:1\ninsecure: true";

    Ps4jProcess.Result refused = check(text, Map.of());

    assertThat(refused.exitCode()).isEqualTo(2);
    assertThat(refused.err()).contains("0.0.0.0:1; pass --advertise");
    assertThat(check(text, Map.of(), "--advertise", "127.0.0.1:1").exitCode()).isZero();
    assertThat(check(text, Map.of(), "--cluster", "127.0.0.1:1").exitCode()).isZero();
  }

  @Test
  void aTableBeyondTheLimitsIsAFault() throws IOException {
    assertThat(check("max-dim: 8\ntables:\n  wide: {dim: 16}", Map.of()).err())
        .contains("table wide has dim 16, and the limit is 8");
  }

  @Test
  void aFaultNamesNoLineThatOnlyAnotherSettingNeeds() throws IOException {
    String text = "checkpoint-dir: live\ncheckpoint-every: 1m\ntls-cert: no.pem\ntls-key: no.key";

    assertThat(check(text, Map.of()).err()).contains("line 3").doesNotContain("line 1");
  }

  @Test
  void aFaultNamesEverySourceThatHasAPartInIt() throws IOException {
    assertThat(check("shards: 8", Map.of("PS4J_REPLICAS", "0")).err())
        .startsWith("ps4j serve: PS4J_REPLICAS: a shard needs at least 1 copy");
    assertThat(check("cluster: 127.0.0.1:7070", Map.of("PS4J_LISTEN", "127.0.0.1:1")).err())
        .startsWith("ps4j serve: PS4J_LISTEN and %s, line 1: ".formatted(file));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "ps-1 | ps-0.ps.invalid:1,ps-1.ps.invalid:2 | 1 | is rank 1, at ps-1.ps.invalid:2",
        "ps-1 | ps-1.ps.invalid:1,ps-10.ps.invalid:1 | 1 | is rank 0, at ps-1.ps.invalid:1",
        "ps-1.ps.invalid | 127.0.0.1:1,127.0.0.2:1 | 1 | is rank 1, at 127.0.0.2:1",
        "ps-2 | ps-0.ps.invalid:1,ps-1.ps.invalid:1 | 2 | joins the cluster, at ps-2.ps.invalid:1",
        "ps-2 | ps-0.ps.invalid:1,ps-1.ps.invalid:1 | 1 | only an elastic cluster",
        "ps-2 | 127.0.0.1:1,127.0.0.2:1 | 2 | has no place",
        "ps | 127.0.0.1:1 | 1 | such as ps4j-0"
      })
  void aPodsNameGivesItsPlace(String pod, String list, int replicas, String outcome)
      throws IOException {
    var result = check("cluster: " + list + "\nreplicas: " + replicas, Map.of("PS4J_POD", pod));

    assertThat(result.exitCode() == 0 ? result.out() : result.err()).contains(outcome);
  }

  private Ps4jProcess.Result check(String text, Map<String, String> variables, Object... flags)
      throws IOException {
    Files.writeString(file, text);
    return InProcess.run(
        variables,
        ServerProcesses.plus(List.of("serve", "--check", "--config", file.toString()), flags));
  }

  private List<String> linesOf(Ps4jProcess.Result result) {
    assertThat(result.exitCode()).as(result.err()).isZero();
    return result.out().replace(file.toString(), "FILE").replaceAll("  +", " | ").lines().toList();
  }
}
