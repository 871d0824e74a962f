package dev.asof.bench;

import dev.asof.testing.LocalPostgres;
import dev.asof.testing.PostgresSandbox;
import dev.asof.testing.SourceRun;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * {@code bin/bench}: AsOf and its peers, in turn, on one local PostgreSQL. Every result is checked.
 */
public final class Bench {
  static final int BATCH = 10_000;

  private static final String USAGE =
      """
      Usage: bin/bench [--only read,write,live,worker,poll] [--keys 200000] [--runs 3]
                       [--confluent-jdbc PLUGIN_FOLDER] [--confluent-avro PLUGIN_FOLDER]
      By default it runs read, write and live. Each key has five versions.\
      """;

  private Bench() {}

  public static void main(String[] arguments) throws Exception {
    Map<String, String> options =
        new HashMap<>(Map.of("--only", "read,write,live", "--keys", "200000", "--runs", "3"));
    for (int i = 0; i < arguments.length; i += 2) {
      if (i + 1 == arguments.length || !USAGE.contains("[" + arguments[i] + " ")) {
        System.err.println(USAGE);
        System.exit(arguments[i].equals("--help") ? 0 : 2);
      }
      options.put(arguments[i], arguments[i + 1]);
    }
    List<String> only = List.of(options.get("--only").split(","));
    Workload workload =
        new Workload(
            new PostgresSandbox(new LocalPostgres().createDatabase("bench"), "bench"),
            Integer.parseInt(options.get("--keys")));
    workload.create();
    Report report = new Report(Integer.parseInt(options.get("--runs")));
    Reads reads = new Reads(workload, folder(options.get("--confluent-jdbc")));
    long versions = workload.versions();
    if (only.contains("read")) {
      report.compare("Read", versions, reads.contenders());
    }
    if (only.contains("write") || only.contains("live")) {
      Writes writes;
      try (SourceRun source = reads.table().start()) {
        writes = new Writes(workload, source.through(workload.db().now()));
      }
      if (only.contains("write")) {
        report.compare("Write, backfill", versions, writes.backfill());
      }
      if (only.contains("live")) {
        report.compare("Write, live updates", versions - workload.keys(), writes.liveUpdates());
      }
    }
    if (only.contains("worker")) {
      report.compare(
          "Source to dimension, on a worker",
          versions,
          new EndToEnd(workload, folder(options.get("--confluent-avro"))).contenders());
    }
    if (only.contains("poll")) {
      new Polls(workload, reads).run(report);
    }
    System.exit(0);
  }

  private static Path folder(String path) {
    return path == null ? null : Path.of(path).toAbsolutePath();
  }
}
