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
  void examplesUseThePublicApiAlone() {
    forbid("io.ps4j.examples..", "io.ps4j..internal..", "io.ps4j.proto..");
  }

  @Test
  void publicSignaturesShowNoInternalOrRelocatableType() {
    var api = resideInAnyPackage("io.ps4j.table", "io.ps4j.client", "io.ps4j.server");
    var hidden =
        resideInAnyPackage(RELOCATABLE)
            .or(resideInAnyPackage("io.ps4j..internal..", "io.ps4j.proto.."));

    List<JavaClass> shown =
        CLASSES.that(api).stream()
            .filter(ArchitectureTest::isVisible)
            .flatMap(ArchitectureTest::typesShownBy)
            .distinct()
            .toList();

    assertThat(shown).extracting(JavaClass::getSimpleName).contains("SparseSpec", "FloatBuffer");
    assertThat(shown).noneMatch(hidden);
  }

  private static Stream<JavaClass> typesShownBy(JavaClass type) {
    return Stream.of(
            type.getAllRawSuperclasses().stream(),
            type.getAllRawInterfaces().stream(),
            type.getMembers().stream()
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
