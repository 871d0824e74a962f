package dev.asof.bench;

import dev.asof.testing.SourceRun;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.connect.source.SourceConnector;

/** Reading the whole history, at the level of a task's {@code poll}. */
record Reads(Workload workload, Path confluentJdbc) {
  Map<String, Report.Contender> contenders() {
    Map<String, Report.Contender> contenders = new LinkedHashMap<>();
    contenders.put("AsOf, with deletes and before images", () -> read(table()));
    if (confluentJdbc != null) {
      contenders.put("Confluent JDBC source, timestamp mode over a union", () -> read(confluent()));
    }
    contenders.put("AsOf, as a view with a join", () -> read(view()));
    return contenders;
  }

  SourceRun table() {
    return new SourceRun(workload.db().sourceSettings())
        .with("table.include.list", ".*\\.items")
        .with("batch.max.rows", "" + Bench.BATCH);
  }

  SourceRun view() {
    String select =
        "SELECT i.*, c.label FROM $.items i LEFT JOIN $.colours c ON c.colour = i.colour";
    return table()
        .with("table.include.list", "")
        .with("views", "joined")
        .with("view.joined.sql", workload.db().inOwnSql(select));
  }

  private SourceRun confluent() throws Exception {
    List<URL> jars = new ArrayList<>();
    try (Stream<Path> files = Files.walk(confluentJdbc)) {
      for (Path jar : files.filter(file -> file.toString().endsWith(".jar")).toList()) {
        jars.add(jar.toUri().toURL());
      }
    }
    ClassLoader loader = Plugins.loader(jars);
    Thread.currentThread().setContextClassLoader(loader);
    Map<String, String> settings = workload.db().login().settings();
    settings.putAll(
        Map.of("mode", "timestamp", "timestamp.column.name", "valid_from", "topic.prefix", "peer"));
    settings.put("query", workload.db().inOwnSql("SELECT * FROM " + Workload.ALL_VERSIONS + " v"));
    settings.putAll(Map.of("batch.max.rows", "" + Bench.BATCH, "poll.interval.ms", "100"));
    Class<? extends SourceConnector> connector =
        loader
            .loadClass("io.confluent.connect.jdbc.JdbcSourceConnector")
            .asSubclass(SourceConnector.class);
    return new SourceRun(settings, connector);
  }

  private long read(SourceRun source) {
    try (source) {
      return Report.time(
          () -> {
            source.start();
            for (long count = 0; count < workload.versions(); ) {
              count += SourceRun.isHeartbeat(source.next()) ? 0 : 1;
            }
          });
    }
  }

  /** One loader serves every run, so that a peer is as warm as AsOf. */
  private static final class Plugins {
    private static ClassLoader loader;

    static ClassLoader loader(List<URL> jars) {
      loader =
          loader != null
              ? loader
              : new URLClassLoader(jars.toArray(URL[]::new), Reads.class.getClassLoader());
      return loader;
    }
  }
}
