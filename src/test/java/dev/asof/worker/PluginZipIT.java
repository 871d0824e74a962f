package dev.asof.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.asof.testing.Checkout;
import dev.asof.testing.Cleanup;
import dev.asof.testing.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

class PluginZipIT {
  @Test
  void hasConfluentHubsLayoutWithBothDriversAndNothingOfKafkaOrTheTests() throws IOException {
    Path folder = Cleanup.temporaryFolder("zip");
    Checkout.unzip(Checkout.pluginZip(), folder);
    Path root = list(folder).get(0);

    assertThat(Json.parse(Files.readString(root.resolve("manifest.json"))).get("version").asText())
        .matches("\\d+\\.\\d+\\.\\d+");
    assertThat(root.resolve("doc/LICENSE")).exists();
    assertThat(root.resolve("etc/source.json")).exists();
    List<Path> jars = list(root.resolve("lib"));
    assertThat(jars)
        .map(jar -> jar.getFileName().toString().replaceAll("-\\d.*", ""))
        .containsExactlyInAnyOrder(
            "kafka-connect-asof", "mssql-jdbc", "postgresql", "RoaringBitmap", "jsqlparser");
    Path plugin =
        jars.stream()
            .filter(jar -> jar.getFileName().toString().contains("asof"))
            .findFirst()
            .orElseThrow();
    try (ZipFile jar = new ZipFile(plugin.toFile())) {
      assertThat(jar.stream().map(ZipEntry::getName))
          .contains(
              "META-INF/services/org.apache.kafka.connect.source.SourceConnector",
              "META-INF/services/org.apache.kafka.connect.sink.SinkConnector")
          .noneMatch(name -> name.matches(".*/(testing|demo|bench)/.*"));
    }
  }

  private static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.toList();
    }
  }
}
