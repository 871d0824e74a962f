package dev.asof.bench;

import dev.asof.testing.BabelfishSandbox;
import dev.asof.testing.Sandbox;
import dev.asof.testing.SourceRun;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * A temporal table {@code items} with default indexes, in a schema of its own. Keys change in a
 * scattered order, and history is stored in the order of time.
 */
record Workload(Sandbox db, int keys, int depth, List<Column> columns) implements AutoCloseable {
  /** A column, and its value in version {@code v} of key {@code n}. */
  record Column(String name, String type, String value) {}

  static final String ALL_VERSIONS =
      "(SELECT * FROM $.items UNION ALL SELECT * FROM $.items_history)";

  /** Twelve columns. None is a date, which Debezium's sink cannot write in its fastest mode. */
  static final List<Column> USUAL =
      List.of(
          new Column("id", "int NOT NULL", "n"),
          new Column("price", "decimal(18,2)", "1 + n % 500 + v * 0.25"),
          new Column("name", "nvarchar(100)", "CONCAT('Stock item number ', n)"),
          new Column("brand", "nvarchar(50)", "CONCAT('Brand ', n % 97)"),
          new Column("colour", "nvarchar(20)", "CONCAT('Colour ', (n + v) % 31)"),
          new Column("lead_days", "int", "n % 30"),
          new Column("per_outer", "int", "CASE WHEN n % 100 = 0 THEN 24 ELSE 1 + n % 9 END"),
          new Column("chilled", "bit", "CAST(n % 2 AS bit)"),
          new Column("tax_rate", "decimal(18,3)", "15"),
          new Column("weight", "decimal(18,3)", "n % 900 * 0.01"),
          new Column("size", "nvarchar(20)", "CONCAT(n % 50, ' mm')"),
          new Column("barcode", "nvarchar(50)", "CONCAT('87', 1000000000 + n)"));

  /** Larger results are checked by their sums alone. */
  private static final int MOST_COMPARED = 250_000;

  static Workload create(Sandbox db, int keys, int depth, List<Column> columns) {
    Workload workload = new Workload(db, keys, depth, columns);
    db.createTemporal("items", workload.definitions(), "id");
    workload.fill("items");
    return workload;
  }

  /** Fills a temporal table that has these columns. */
  void fill(String table) {
    String step = "v * CAST(%d AS bigint) + CAST(n AS bigint) * 7919 %% %d".formatted(keys, keys);
    String insert =
        "INSERT INTO $.%s ("
            + names()
            + ", valid_from, valid_to) SELECT %s, %s, %s FROM %s CROSS JOIN (SELECT n + %d AS v"
            + " FROM %s) depths ORDER BY %s";
    String values = columns.stream().map(Column::value).collect(Collectors.joining(", "));
    db.withoutVersioning(
        Sandbox.Temporal.named(table),
        () ->
            db.execute(
                "DELETE FROM $." + table,
                insert.formatted(
                    table + "_history",
                    values,
                    db.timeAt(step),
                    db.timeAt(step + " + " + keys),
                    db.numbers(keys),
                    -1,
                    db.numbers(depth - 1),
                    step),
                insert.formatted(
                    table,
                    values,
                    db.timeAt(step),
                    "'" + db.endOfTime() + "'",
                    db.numbers(keys),
                    depth - 2,
                    db.numbers(1),
                    step)));
    if (!db.has(Sandbox.Feature.T_SQL)) {
      db.execute("VACUUM $.%1$s, $.%1$s_history".formatted(table));
    }
    settle();
  }

  /** Adds a table of colours, and gives the settings of a view that joins it. */
  Map<String, String> joinColours() {
    db.createTemporal("colours", "colour nvarchar(20) NOT NULL, label nvarchar(20)", "colour");
    db.loadVersions(
        "colours",
        "colour, label",
        IntStream.range(0, 31)
            .mapToObj(n -> "'Colour %d', 'Label %d', '2019-01-01', NULL".formatted(n, n))
            .toList());
    return Map.of(
        "table.include.list",
        "",
        "views",
        "items",
        "view.items.sql",
        db.inOwnSql(
            "SELECT i.*, c.label FROM $.items i LEFT JOIN $.colours c ON c.colour = i.colour"));
  }

  long versions() {
    return (long) keys * depth;
  }

  String names() {
    return columns.stream().map(Column::name).collect(Collectors.joining(", "));
  }

  String definitions() {
    return columns.stream()
        .map(column -> column.name + " " + column.type)
        .collect(Collectors.joining(", "));
  }

  SourceRun source() {
    return new SourceRun(db.sourceSettings())
        .with("table.include.list", db.schema() + "\\.items")
        .with("batch.max.rows", "" + Bench.BATCH);
  }

  /** Its whole history, in key order. */
  List<SourceRecord> events() {
    try (SourceRun source = source().start()) {
      return source.through(db.now());
    }
  }

  /** Keeps one run's writes out of the next one's time. */
  void settle() {
    if (!(db instanceof BabelfishSandbox)) {
      db.execute("CHECKPOINT");
    }
  }

  void dropWarehouse() {
    Stream.of(
            "dim_items",
            "asof_progress",
            "asof_dim_items_marks",
            "asof_dim_items_statements",
            "mirror")
        .forEach(table -> db.execute("DROP TABLE IF EXISTS $." + table));
    settle();
  }

  void requireWholeHistoryIn(String dimension, String from, String to) {
    require(
        sums(dimension, from, to).equals(sums(ALL_VERSIONS, "valid_from", "valid_to")),
        dimension + " differs from the source's history");
    if (versions() <= MOST_COMPARED && from.equals("valid_from")) {
      String rows = "SELECT " + names() + ", valid_from FROM ";
      require(
          db.sql().count("(" + rows + ALL_VERSIONS + " v EXCEPT " + rows + dimension + ") missing")
              == 0,
          dimension + " lacks versions");
    }
  }

  void requireWholeHistory() {
    requireWholeHistoryIn("$.dim_items", "valid_from", "valid_to");
  }

  private List<String> sums(String rows, String from, String to) {
    return db.lines(
        "SELECT COUNT(*), SUM(price * (%s %% 1009)), SUM(CASE WHEN %s < '9999-01-01' THEN price * (%s %% 1013) END) FROM %s v"
            .formatted(db.secondsAt(from), to, db.secondsAt(to), rows));
  }

  void requireCurrentRowsIn(String mirror) {
    require(
        db.sql().count(mirror + " m JOIN $.items i ON i.id = m.id AND i.price = m.price") == keys,
        mirror + " differs from the current table");
  }

  static void require(boolean condition, String failure) {
    if (!condition) {
      throw new IllegalStateException(failure);
    }
  }

  @Override
  public void close() {
    db.close();
  }
}
