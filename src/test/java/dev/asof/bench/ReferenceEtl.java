package dev.asof.bench;

import dev.asof.testing.Client;
import dev.asof.testing.Sandbox;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/** The reference ETL's load: stage the versions by JDBC batch, close the open rows, and insert. */
final class ReferenceEtl {
  private ReferenceEtl() {}

  /** Takes events in time order, and gives the nanoseconds that it took. */
  static long load(Workload workload, List<SourceRecord> events) throws SQLException {
    Sandbox db = workload.db();
    String names = workload.names();
    workload.dropWarehouse();
    db.execute(
        "CREATE TABLE $.dim_items (surrogate_key bigint IDENTITY(1, 1) PRIMARY KEY, "
            + workload.definitions()
            + ", valid_from datetime2(7), valid_to datetime2(7))",
        "CREATE INDEX by_key ON $.dim_items (id, valid_from)",
        "CREATE TABLE $.mirror (" + workload.definitions() + ", valid_from datetime2(7))");
    String open = "'" + db.endOfTime() + "'";
    System.gc();
    long start = System.nanoTime();
    try (Client client =
            new Client(
                db.login().at(db.login().url() + batchRewriting(db)),
                sql -> List.of(db.inOwnSql(sql)));
        PreparedStatement stage =
            client
                .connection()
                .prepareStatement(
                    db.inOwnSql(
                        "INSERT INTO $.mirror VALUES (?"
                            + ", ?".repeat(workload.columns().size())
                            + ")"))) {
      client.connection().setAutoCommit(false);
      for (int first = 0; first < events.size(); first += Bench.BATCH) {
        for (SourceRecord event :
            events.subList(first, Math.min(events.size(), first + Bench.BATCH))) {
          Struct value = (Struct) event.value();
          Struct row = value.getStruct("after");
          for (int i = 0; i < workload.columns().size(); i++) {
            stage.setObject(i + 1, row.get(row.schema().fields().get(i)));
          }
          stage.setObject(
              workload.columns().size() + 1,
              LocalDateTime.ofEpochSecond(value.getInt64("ts_ms") / 1_000, 0, ZoneOffset.UTC));
          stage.addBatch();
        }
        stage.executeBatch();
        client.execute(
            "UPDATE $.dim_items SET valid_to = s.starts FROM (SELECT id AS own, MIN(valid_from) AS"
                + " starts FROM $.mirror GROUP BY id) s WHERE id = s.own AND valid_to = "
                + open,
            "INSERT INTO $.dim_items (%s, valid_from, valid_to) SELECT %s, valid_from, COALESCE(LEAD(valid_from) OVER (PARTITION BY id ORDER BY valid_from), %s) FROM $.mirror"
                .formatted(names, names, open),
            "TRUNCATE TABLE $.mirror");
        client.connection().commit();
      }
    }
    long nanos = System.nanoTime() - start;
    workload.requireWholeHistory();
    return nanos;
  }

  /** Speeds a batch of inserts on PostgreSQL, and keeps it from scanning the dimension. */
  private static String batchRewriting(Sandbox db) {
    if (db.has(Sandbox.Feature.T_SQL)) {
      return "";
    }
    return (db.login().url().contains("?") ? "&" : "?")
        + "reWriteBatchedInserts=true&options=-c%20jit=off";
  }
}
