package io.ps4j.cli;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.ps4j.client.ClientMetrics;
import io.ps4j.client.PsClient;
import io.ps4j.server.PsServer;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("io.ps4j");

  private static final List<String> MODULES =
      Stream.of("table", "proto", "client", "server", "examples", "cli")
          .map(module -> "io.ps4j." + module + "..")
          .toList();

  private static final String[] RELOCATABLE = {"io.grpc..", "io.netty..", "com.google.."};
  private static final String MICROMETER = "io.micrometer..";

  @Test
  void dependenciesPointOneWay() {
    for (int module = 0; module < MODULES.size() - 1; module++) {
      forbid(MODULES.get(module), MODULES.stream().skip(module + 1).toArray(String[]::new));
    }
  }

  @Test
  void tablesKnowNothingOfTheNetwork() {
    forbid("io.ps4j.table..", RELOCATABLE);
    forbid("io.ps4j.table..", "java.net..");
  }

  @Test
  void neitherTheProtocolNorTheClientKnowsHowRowsAreStored() {
    noClasses()
        .that()
        .resideInAnyPackage("io.ps4j.proto..", "io.ps4j.client..")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(".*\\.(SparseStore|RowPages|RowBatch)")
        .check(CLASSES);
  }

  @Test
  void onlyTheGeoModeRunsAnOptimizerInTheClient() {
    noClasses()
        .that()
        .resideInAnyPackage("io.ps4j.proto..", "io.ps4j.client..")
        .and()
        .haveNameNotMatching(".*\\.Geo.*")
        .should()
        .dependOnClassesThat()
        .haveNameMatching(".*\\.(KeyIndex|Updater)")
        .check(CLASSES);
  }

  @Test
  void securityKnowsNothingOfCallsOrTables() {
    forbid("io.ps4j.client.internal.security", "io.ps4j.client.internal", "io.ps4j.table..");
  }

  @Test
  void examplesUseThePublicApiAlone() {
    forbid("io.ps4j.examples..", "io.ps4j..internal..", "io.ps4j.proto..");
  }

  @Test
  void publicSignaturesShowOnlyTheApiAndTheJdk() {
    List<JavaClass> shown = api().flatMap(ArchitectureTest::typesShownBy).distinct().toList();
    List<JavaClass> api = api().toList();

    assertThat(shown).extracting(JavaClass::getSimpleName).contains("SparseSpec", "FloatBuffer");
    assertThat(shown)
        .filteredOn(type -> !api.contains(type) && !type.isPrimitive())
        .filteredOn(type -> !resideInAnyPackage("java..", MICROMETER).test(type))
        .extracting(JavaClass::getSimpleName)
        .as("only the superclass that holds half of PsClient's methods")
        .containsExactly("ClusterClient");
  }

  @Test
  void micrometerHasOneDoorInTheClientAndOneInTheServer() {
    assertThat(api().filter(type -> typesShownBy(type).anyMatch(resideInAnyPackage(MICROMETER))))
        .extracting(JavaClass::getName)
        .containsExactlyInAnyOrder(ClientMetrics.class.getName(), PsServer.Builder.class.getName());
  }

  /** A type that is released stays for good, so adding one here should be a decision. */
  @Test
  void thePublicTypesAreThese() {
    String listed =
        """
        Admission Ctr CtrRule DenseSpec Initializer Optimizer SparseSpec TableSpec WeightType
        WhenFull

        Bags Bundle CacheStats CheckpointInfo ClientMetrics ClusterStatus Compression DenseTable
        Dispatched DrainOptions LoadOptions LoadResult MessageHandler Messenger MessengerOptions
        Mode Precision Prefetch PsClient PushId Route RowPage SaveMode SaveOptions SaveResult Scan
        Security ServerStatus ShardMove SparseTable Table TableStats Transport

        PsException PsCheckpointException PsFullException PsInvalidCallException
        PsReplacedException PsSecurityException PsTableLostException PsTimeoutException
        PsUnreachableException

        Limits LocalCluster PsServer ShardLayout
        """;

    assertThat(api().filter(JavaClass::isTopLevelClass))
        .extracting(JavaClass::getSimpleName)
        .containsExactlyInAnyOrder(listed.strip().split("\\s+"));
  }

  @Test
  void reflectionCanCallEveryMethodOfTheClient() {
    assertThat(PsClient.class.getMethods())
        .allMatch(method -> Modifier.isPublic(method.getDeclaringClass().getModifiers()));
  }

  private static Stream<JavaClass> api() {
    return CLASSES.stream()
        .filter(resideInAnyPackage("io.ps4j.table", "io.ps4j.client", "io.ps4j.server"))
        .filter(ArchitectureTest::isVisible);
  }

  private static Stream<JavaClass> typesShownBy(JavaClass type) {
    return Stream.of(
            type.getAllRawSuperclasses().stream(),
            type.getAllRawInterfaces().stream(),
            type.getAllMembers().stream()
                .filter(ArchitectureTest::isVisible)
                .flatMap(member -> member.getAllInvolvedRawTypes().stream()))
        .flatMap(types -> types);
  }

  private static boolean isVisible(HasModifiers element) {
    return element.getModifiers().contains(JavaModifier.PUBLIC)
        || element.getModifiers().contains(JavaModifier.PROTECTED);
  }

  private static void forbid(String module, String... packages) {
    noClasses()
        .that()
        .resideInAPackage(module)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages)
        .check(CLASSES);
  }
}
