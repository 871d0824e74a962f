package dev.asof.bench;

import dev.asof.testing.Sandbox;
import dev.asof.testing.SinkRun;
import io.debezium.connector.jdbc.JdbcSinkConnectorTask;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.source.SourceRecord;

/** Writing events, at the level of a task's {@code put}. */
final class Writes {
  private final Workload workload;
  private final Sandbox db;
  private final List<SourceRecord> byKey;
  private final List<SourceRecord> byTime;

  Writes(Workload workload, List<SourceRecord> byKey) {
    this.workload = workload;
    this.byKey = byKey;
    db = workload.db();
    byTime =
        byKey.stream()
            .sorted(Comparator.comparing(r -> ((Struct) r.value()).getInt64("ts_ms")))
            .toList();
  }

  /** Each sink gets the order that its own source gives it. */
  Map<String, Report.Contender> backfill() {
    Map<String, Report.Contender> contenders = new LinkedHashMap<>();
    contenders.put("AsOf, in key order, keeping history", () -> asOf(byKey, 0));
    contenders.put("Debezium JDBC sink, in time order, keeping none", () -> debezium(0));
    return contenders;
  }

  /** Every key exists, and each event changes a different one. */
  Map<String, Report.Contender> liveUpdates() {
    Map<String, Report.Contender> contenders = new LinkedHashMap<>();
    contenders.put("AsOf, keeping history", () -> asOf(byTime, workload.keys()));
    contenders.put("Debezium JDBC sink, keeping none", () -> debezium(workload.keys()));
    return contenders;
  }

  private long asOf(List<SourceRecord> events, int untimed) {
    db.execute(
        "DROP TABLE IF EXISTS $.dim_items, $.asof_progress, $.asof_dim_items_marks", "CHECKPOINT");
    try (SinkRun sink = new SinkRun(db.sinkSettings()).with("batch.size", "" + Bench.BATCH)) {
      long nanos = write(sink.task(), sink, events, untimed);
      workload.requireWholeHistoryIn("$.dim_items");
      return nanos;
    }
  }

  private long debezium(int untimed) {
    db.execute(
        "DROP TABLE IF EXISTS $.mirror",
        "CREATE TABLE $.mirror (" + Workload.DEFINITIONS + ", PRIMARY KEY (id))",
        "CHECKPOINT");
    Map<String, String> settings = new HashMap<>(db.login().settings());
    settings.putAll(
        Map.of(
            "name",
            "peer",
            "connection.username",
            db.login().user(),
            "batch.size",
            "" + Bench.BATCH));
    settings.putAll(
        Map.of(
            "insert.mode",
            "upsert",
            "primary.key.mode",
            "record_key",
            "use.reduction.buffer",
            "true"));
    settings.put("dialect.postgres.unnest.insert.enabled", "true");
    settings.put("collection.name.format", db.schema() + ".mirror");
    JdbcSinkConnectorTask task = new JdbcSinkConnectorTask();
    task.start(settings);
    try (SinkRun numbering = new SinkRun(new HashMap<>())) {
      long nanos = write(task, numbering, byTime, untimed);
      workload.requireCurrentRowsIn("$.mirror");
      return nanos;
    } finally {
      task.stop();
    }
  }

  private long write(SinkTask task, SinkRun numbering, List<SourceRecord> events, int untimed) {
    List<SinkRecord> records = events.stream().map(numbering::consumed).toList();
    put(task, numbering, records.subList(0, untimed));
    if (untimed > 0) {
      db.execute("ANALYZE");
    }
    return Report.time(() -> put(task, numbering, records.subList(untimed, records.size())));
  }

  private static void put(SinkTask task, SinkRun numbering, List<SinkRecord> records) {
    for (int first = 0; first < records.size(); first += Bench.BATCH) {
      task.put(records.subList(first, Math.min(records.size(), first + Bench.BATCH)));
    }
    task.preCommit(numbering.consumedOffsets());
  }
}
