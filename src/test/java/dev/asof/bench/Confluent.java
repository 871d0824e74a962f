package dev.asof.bench;

import dev.asof.testing.Sandbox;
import dev.asof.testing.SourceRun;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.source.SourceConnector;

/**
 * Confluent's JDBC connectors, from a plugin folder. One loader serves every run, so that they are
 * as warm as AsOf.
 */
final class Confluent {
  static final String SOURCE = "io.confluent.connect.jdbc.JdbcSourceConnector";
  static final String SINK = "io.confluent.connect.jdbc.JdbcSinkConnector";

  final Path folder;
  private final ClassLoader loader;

  Confluent(Path folder) throws IOException {
    this.folder = folder.toAbsolutePath();
    List<URL> jars = new ArrayList<>();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path jar : files.filter(file -> file.toString().endsWith(".jar")).toList()) {
        jars.add(jar.toUri().toURL());
      }
    }
    loader = new URLClassLoader(jars.toArray(URL[]::new), Confluent.class.getClassLoader());
    Thread.currentThread().setContextClassLoader(loader);
  }

  /** Timestamp mode over the union of both tables. */
  static Map<String, String> sourceSettings(Sandbox db, String topic) {
    Map<String, String> settings = db.login().settings();
    settings.putAll(
        Map.of("mode", "timestamp", "timestamp.column.name", "valid_from", "topic.prefix", topic));
    settings.put("query", db.inOwnSql("SELECT * FROM " + Workload.ALL_VERSIONS + " v"));
    settings.putAll(
        Map.of(
            "batch.max.rows", "" + Bench.BATCH, "poll.interval.ms", "100", "poll.linger.ms", "10"));
    return settings;
  }

  static Map<String, String> sinkSettings(Workload workload) {
    Map<String, String> settings = workload.db().login().settings();
    settings.putAll(
        Map.of(
            "insert.mode",
            "upsert",
            "pk.mode",
            "record_value",
            "pk.fields",
            "id",
            "batch.size",
            "" + Bench.BATCH));
    settings.putAll(
        Map.of(
            "table.name.format",
            workload.db().schema() + ".mirror",
            "fields.whitelist",
            workload.names()));
    return settings;
  }

  SourceRun source(Sandbox db) throws ClassNotFoundException {
    return new SourceRun(
        sourceSettings(db, "peer"), loader.loadClass(SOURCE).asSubclass(SourceConnector.class));
  }

  SinkTask sinkTask() throws ClassNotFoundException {
    return Utils.newInstance(
        loader.loadClass("io.confluent.connect.jdbc.sink.JdbcSinkTask").asSubclass(SinkTask.class));
  }
}
