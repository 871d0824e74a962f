package dev.asof;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.asof");

  @Test
  void dependenciesPointOneWay() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("cli")
        .definedBy("dev.asof.cli")
        .layer("source")
        .definedBy("dev.asof.source..")
        .layer("sink")
        .definedBy("dev.asof.sink..")
        .layer("engine")
        .definedBy("dev.asof.engine")
        .layer("engines")
        .definedBy("dev.asof.engine.*")
        .layer("event")
        .definedBy("dev.asof.event")
        .whereLayer("cli")
        .mayOnlyAccessLayers("source", "sink", "engine", "event")
        .whereLayer("source")
        .mayOnlyAccessLayers("engine", "event")
        .whereLayer("sink")
        .mayOnlyAccessLayers("engine", "event")
        .whereLayer("engines")
        .mayOnlyAccessLayers("engine", "event")
        .whereLayer("engine")
        .mayOnlyAccessLayers("event")
        .whereLayer("event")
        .mayNotAccessAnyLayer()
        .check(PRODUCT);
    slices().matching("dev.asof.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void onlyAnEnginesPackageKnowsItsDriver() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.asof.engine.sqlserver")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.microsoft..")
        .check(PRODUCT);
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.asof.engine.postgres")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.postgresql..")
        .check(PRODUCT);
  }

  @Test
  void historyLogicDoesNoInputOrOutput() {
    noClasses()
        .that()
        .resideInAPackage("dev.asof.sink.history")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.sql..", "org.apache.kafka..", "dev.asof.engine..")
        .check(PRODUCT);
  }
}
