package dev.asof.bench;

import dev.asof.bench.Report.Contender;
import dev.asof.testing.Sandbox;
import dev.asof.testing.SourceRun;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/** Reading a whole history, at the level of a task's {@code poll}. */
final class Reads {
  private Reads() {}

  /** The peer is null where its folder was not given. */
  static List<Contender> contenders(Workload workload, Confluent confluent) {
    List<Contender> contenders = new ArrayList<>();
    contenders.add(
        new Contender(
            "AsOf, with deletes and before images",
            0,
            () -> read(workload, workload.source(), "price")));
    if (confluent != null) {
      contenders.add(
          new Contender(
              "Confluent JDBC source, timestamp mode, with neither",
              3,
              () -> read(workload, confluent.source(workload.db()), "price")));
    }
    contenders.add(
        new Contender(
            "For scale: the ordered rows alone, as no records",
            0,
            () -> scan(workload, " ORDER BY id, valid_from")));
    contenders.add(new Contender("For scale: the same, unordered", 0, () -> scan(workload, "")));
    return contenders;
  }

  /** Checks the count of records, and the sum of a column. */
  static long read(Workload workload, SourceRun source, String field, String expected) {
    BigDecimal[] sum = {BigDecimal.ZERO};
    long[] first = {0};
    try (source) {
      long nanos =
          Report.time(
              () -> {
                long start = System.nanoTime();
                long cpu = cpu();
                source.start();
                for (long count = 0; count < workload.versions(); ) {
                  for (SourceRecord record : source.poll()) {
                    if (!SourceRun.isHeartbeat(record)) {
                      Struct value = (Struct) record.value();
                      Struct row =
                          value.schema().field("after") == null ? value : value.getStruct("after");
                      sum[0] = sum[0].add((BigDecimal) row.get(field));
                      if (count++ == 0) {
                        first[0] = System.nanoTime() - start;
                      }
                    }
                  }
                }
                System.err.printf(
                    "  a read: %.2f s to the first record, %.2f s in all, %.2f s of this JVM's"
                        + " CPU%n",
                    first[0] / 1e9, (System.nanoTime() - start) / 1e9, (cpu() - cpu) / 1e9);
              });
      Workload.require(
          sum[0].compareTo(new BigDecimal(workload.db().lines(expected).get(0))) == 0,
          "The records differ from the table");
      return nanos;
    }
  }

  static long read(Workload workload, SourceRun source, String field) {
    return read(
        workload, source, field, "SELECT SUM(" + field + ") FROM " + Workload.ALL_VERSIONS + " v");
  }

  private static long scan(Workload workload, String order) throws SQLException {
    try (Connection connection = workload.db().login().connect();
        var statement = connection.createStatement()) {
      connection.setAutoCommit(false);
      if (!workload.db().has(Sandbox.Feature.T_SQL)) {
        statement.execute("SET work_mem = '64MB'");
      }
      statement.setFetchSize(Bench.BATCH);
      long start = System.nanoTime();
      long values = 0;
      ResultSet rows =
          statement.executeQuery(
              workload
                  .db()
                  .inOwnSql(
                      "SELECT valid_from, valid_to, "
                          + workload.names()
                          + " FROM "
                          + Workload.ALL_VERSIONS
                          + " v"
                          + order));
      while (rows.next()) {
        for (int i = 1; i <= workload.columns().size() + 2; i++) {
          values +=
              (i <= 2 ? rows.getObject(i, LocalDateTime.class) : rows.getObject(i)) == null ? 0 : 1;
        }
      }
      Workload.require(
          values == workload.versions() * (workload.columns().size() + 2), "The scan missed rows");
      return System.nanoTime() - start;
    }
  }

  private static long cpu() {
    return ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO).toNanos();
  }
}
