package dev.asof.bench;

import dev.asof.bench.Report.Contender;
import dev.asof.bench.Workload.Column;
import dev.asof.testing.Importers;
import dev.asof.testing.Sandbox;
import dev.asof.testing.SourceRun;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The shipped Stock Item view, beside the reference ETL's way of finding the same rows. */
final class StockItems {
  private static final List<Column> COLUMNS =
      List.of(
          new Column("StockItemID", "", "n"),
          new Column("StockItemName", "", "CONCAT('Stock item number ', n)"),
          new Column("ColorID", "", "NULLIF(n % 6, 0)"),
          new Column("UnitPackageID", "", "1 + n % 3"),
          new Column("OuterPackageID", "", "1 + (n + v) % 3"),
          new Column("LeadTimeDays", "", "n % 30"),
          new Column("QuantityPerOuter", "", "12"),
          new Column("IsChillerStock", "", "CAST(n % 2 AS bit)"),
          new Column("TaxRate", "", "15"),
          new Column("UnitPrice", "", "1 + n % 500 + v * 0.25"),
          new Column("TypicalWeightPerUnit", "", "0.25"));
  private static final Map<String, String> KEYS =
      Map.of("stockitems", "StockItemID", "colors", "ColorID", "packagetypes", "PackageTypeID");
  private static final String ALL = "(SELECT * FROM $.%1$s UNION ALL SELECT * FROM $.%1$s_history)";
  private static final String PRICES =
      "SELECT SUM(UnitPrice) FROM " + ALL.formatted("stockitems") + " v";

  private final Sandbox db;
  private final Workload workload;
  private final Map<String, String> settings;

  StockItems(Sandbox db, int keys) {
    this.db = db;
    settings = new Importers(db, db).withGeneratedRows().sourceSettings();
    settings.keySet().removeIf(name -> name.startsWith("view.") && !name.contains("stock_item"));
    settings.putAll(Map.of("views", "stock_item", "batch.max.rows", "" + Bench.BATCH));
    for (String table : List.of("colors", "packagetypes")) {
      db.withoutVersioning(
          Sandbox.Temporal.named(table),
          () -> db.execute("UPDATE $." + table + " SET valid_from = '2019-01-01'"));
    }
    workload = new Workload(db, keys, Bench.DEPTH, COLUMNS);
    workload.fill("stockitems");
  }

  long versions() {
    return workload.versions();
  }

  List<Contender> contenders() {
    return List.of(
        new Contender(
            "AsOf, on the default indexes",
            0,
            () -> Reads.read(workload, new SourceRun(settings), "UnitPrice", PRICES)),
        new Contender("One as-of query for each change, with its own indexes", 10, this::cursor));
  }

  /**
   * The statements are sent in batches, so that they cost little more than a loop on the server.
   */
  private long cursor() throws SQLException {
    KEYS.forEach(
        (table, key) ->
            db.execute(
                "CREATE INDEX suits_%1$s ON $.%1$s_history (%2$s, valid_to, valid_from)"
                    .formatted(table, key)));
    String select = settings.get("view.stock_item.sql");
    db.execute("SELECT * INTO $.staging FROM (" + select + ") v WHERE 1 = 0");
    String asOf =
        Pattern.compile("(?i)" + db.schema() + "\\.(\\w+) ")
            .matcher(select)
            .replaceAll(
                table ->
                    Matcher.quoteReplacement(
                        "(SELECT * FROM "
                            + ALL.formatted(table.group(1))
                            + " v WHERE valid_from <= ? AND valid_to > ?) "));
    int instants = (int) asOf.chars().filter(c -> c == '?').count();
    long start = System.nanoTime();
    try (Connection connection = db.login().connect();
        PreparedStatement stage =
            connection.prepareStatement(
                db.inOwnSql("INSERT INTO $.staging " + asOf + " WHERE si.StockItemID = ?"))) {
      connection.setAutoCommit(false);
      List<List<Object>> changes =
          db.sql()
              .rows(
                  "SELECT StockItemID, valid_from FROM "
                      + ALL.formatted("stockitems")
                      + " v ORDER BY valid_from");
      for (int done = 1; done <= changes.size(); done++) {
        for (int i = 1; i <= instants; i++) {
          stage.setObject(i, changes.get(done - 1).get(1));
        }
        stage.setInt(instants + 1, ((Long) changes.get(done - 1).get(0)).intValue());
        stage.addBatch();
        if (done % Bench.BATCH == 0 || done == changes.size()) {
          stage.executeBatch();
        }
      }
      connection.commit();
    }
    long nanos = System.nanoTime() - start;
    Workload.require(
        db.lines("SELECT SUM(UnitPrice) FROM $.staging").equals(db.lines(PRICES)),
        "The staged rows differ from the table");
    db.execute("DROP TABLE $.staging");
    KEYS.keySet()
        .forEach(
            table ->
                db.execute(
                    (db.has(Sandbox.Feature.T_SQL)
                            ? "DROP INDEX suits_%1$s ON $.%1$s_history"
                            : "DROP INDEX $.suits_%1$s")
                        .formatted(table)));
    return nanos;
  }
}
