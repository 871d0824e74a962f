package dev.asof.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.asof.testing.Sandbox;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;

/** {@code query}, on the source and on the warehouse. */
class QueryIT extends CommandContract {
  @Test
  void oneInstantHoldsForJoinsSubqueriesAndAggregates() {
    loadItems();
    db.createTemporal("Order Lines", "id int NOT NULL, item int, units int", "id");
    db.loadVersions(
        "Order Lines",
        "id, item, units",
        List.of(
            "1, 1, 2, '2024-01-10', '2024-02-10'",
            "1, 1, 3, '2024-02-10', NULL",
            "2, 1, 10, '2024-01-10', NULL"));
    String select =
        """
        WITH sold AS (SELECT item, SUM(units) AS units FROM $.[Order Lines] GROUP BY item)
        SELECT items.name, CAST(s.units * items.price AS decimal(9,2)) AS worth, (SELECT COUNT(*) FROM $.items x WHERE x.name LIKE '%') AS kinds
        FROM $.items JOIN sold s ON s.item = items.id ORDER BY 1; \
        """;

    assertThat(rows("query", "--at", "2024-01-31 23:59:59.9999999", select))
        .containsExactly("cup,60.00,2");
    assertThat(rows("query", "--at", "2024-02-01T01:00+01:00", select))
        .containsExactly("mug,60.00,3");
    assertThat(rows("query", "--at", "now", select)).containsExactly("mug,84.50,2");
    assertThat(asof("query", "--at", "2020-01-01", "SELECT * FROM $.items").out())
        .isEqualTo("id,name,price,valid_from,valid_to\n");
  }

  @Test
  void overlappingPeriodsShowTheLatestStart() {
    db.createTemporal("items", "id int NOT NULL, name nvarchar(9)", "id");
    db.loadVersions(
        "items",
        "id, name",
        List.of("1, 'old', '2024-01-01', '2024-03-01'", "1, 'new', '2024-02-01', NULL"));

    assertThat(rows("query", "--at", "2024-02-15", "SELECT name FROM $.items"))
        .containsExactly("new");
  }

  @Test
  void whatCannotBeReadAsOfThenIsRefusedByName() {
    loadItems();
    db.execute(
        "CREATE VIEW $.cheap AS SELECT id FROM $.items",
        "CREATE TABLE $.plain (id int)",
        "INSERT INTO $.plain VALUES (1)");
    String joined = "SELECT i.name FROM $.items i JOIN $.plain p ON p.id = i.id";

    assertThat(refusal("query", "--at", "now", "SELECT * FROM $.cheap"))
        .contains(".cheap is not a table", "database view");
    assertThat(refusal("query", "--at", "now", joined)).contains(".plain keeps no history");
    assertThat(refusal("query", "--at", "now", "SELECT * INTO $.copy FROM $.items"))
        .contains("must only read");
    assertThat(refusal("query", "--at", "now", "SELECT 1 FROM $.items; DROP TABLE $.plain"))
        .contains("one SELECT");
    assertThat(refusal("query", "--at", "now", "SELECT nope FROM $.items"))
        .contains("server refuses", "nope");
    assertThat(refusal("query", "--at", "now", "--valid-at", "now", "SELECT 1 FROM $.items"))
        .contains("bitemporal");
    source.put("static.table.list", ".*\\.plain");
    assertThat(rows("query", "--at", "2024-01-02", joined)).containsExactly("cup");
  }

  @Test
  void printedSqlServesAsTheBodyOfAFunction() {
    loadItems();
    pump();
    boolean transact = db.has(Sandbox.Feature.T_SQL);
    String function =
        transact
            ? "CREATE FUNCTION $.%s(@at datetime2(7)) RETURNS TABLE AS RETURN %s"
            : "CREATE FUNCTION $.%s(timestamp) RETURNS TABLE (name text) LANGUAGE sql AS $f$ %s"
                + " $f$";

    for (String table : List.of("items", "dim_items")) {
      db.execute(
          function.formatted(
              "f_" + table,
              asof("query", "--print-sql", "SELECT name FROM $." + table + " WHERE id < 3").out()));
      assertThat(db.lines("SELECT name FROM $.f_" + table + "('2024-02-15') f ORDER BY 1"))
          .containsExactly("mug", "pot");
    }
  }

  @Test
  void dimensionsAreReadUnderTheirConventionsUpToCompleteThrough() {
    loadItems();
    sink.putAll(
        Map.of(
            "closing.gap.ms",
            "1000",
            "end.of.time",
            "null",
            "delete.mode",
            "marker",
            "deleted.flag.column",
            "gone"));
    pump();
    db.execute("CREATE TABLE $.sales (item int)", "INSERT INTO $.sales VALUES (1), (2)");
    String select = "SELECT d.name FROM $.sales f JOIN $.dim_items d ON d.id = f.item ORDER BY 1";

    assertThat(rows("query", "--at", "2024-01-31 23:59:59.5", select))
        .containsExactly("cup", "pot");
    assertThat(rows("query", "--at", "2024-02-01", select)).containsExactly("mug", "pot");
    assertThat(rows("query", "--at", "latest", select)).containsExactly("mug");
    assertThat(rows("query", "--at", "latest", "SELECT * FROM $.dim_items")).hasSize(2);
    assertThat(asof("query", "--at", "latest", select).err())
        .contains(".sales is not one of the sink's tables");
    assertThat(refusal("query", "--at", "now", select))
        .contains("dim_items is complete only through");
  }

  @Test
  void courierRateIsShownAsItWasBelieved() {
    db.createTemporal(
        "rates",
        "courier int NOT NULL, starts date NOT NULL, ends date, rate int",
        "courier, starts");
    db.loadVersions(
        "rates",
        "courier, starts, ends, rate",
        List.of(
            "1, '2024-03-01', NULL, 20, '2024-03-01', NULL",
            "1, '2024-03-03', NULL, 25, '2024-03-10', NULL"));
    sink.putAll(Map.of("history.mode", "bitemporal", "business.period.columns", "starts, ends"));
    pump();
    BiFunction<String, String, List<String>> rate =
        (valid, believed) ->
            rows(
                "query",
                "--valid-at",
                "2024-03-" + valid,
                "--at",
                "2024-03-" + believed,
                "SELECT rate FROM $.dim_rates");

    assertThat(
            List.of(
                rate.apply("05", "05"),
                rate.apply("05", "12"),
                rate.apply("02", "05"),
                rate.apply("02", "12")))
        .containsExactly(List.of("20"), List.of("25"), List.of("20"), List.of("20"));
    assertThat(rows("query", "--at", "2024-03-12", "SELECT rate FROM $.dim_rates"))
        .containsExactly("25");
  }
}
