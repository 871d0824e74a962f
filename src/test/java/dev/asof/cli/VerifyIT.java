package dev.asof.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.asof.testing.Sandbox;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** {@code verify} and {@code repair}. */
class VerifyIT extends CommandContract {
  private static final String FEBRUARY = " WHERE id = 1 AND valid_from = '2024-02-01'";

  @Test
  @Timeout(900)
  void eachKindOfDamageIsNamedAndMendedUnderTheSameSurrogateKeys() {
    loadItems();
    pump();
    assertThat(rows("verify")).isEmpty();
    Map<String, String> damages = new LinkedHashMap<>();
    damages.put("UPDATE $.dim_items SET price = 9" + FEBRUARY, "the value differs in price");
    damages.put(
        "UPDATE $.dim_items SET valid_from = '2024-02-02'" + FEBRUARY,
        "a row starts at 2024-02-02");
    damages.put(
        "UPDATE $.dim_items SET valid_to = '2024-02-20'" + FEBRUARY, "a row ends at 2024-02-20");
    damages.put("UPDATE $.dim_items SET valid_from = '2024-01-20'" + FEBRUARY, "two rows overlap");
    damages.put("UPDATE $.dim_items SET valid_to = '9999-12-31'" + FEBRUARY, "two rows are open");
    damages.put("UPDATE $.dim_items SET is_current = CAST(1 AS bit)" + FEBRUARY, "flag");
    String everything = "SELECT * FROM $.dim_items ORDER BY surrogate_key";
    List<String> right = db.lines(everything);

    damages.forEach(
        (damage, text) -> {
          db.execute(damage);
          mend("id=1", text);
          assertThat(db.lines(everything)).as(damage).isEqualTo(right);
        });
    db.execute("DELETE FROM $.dim_items" + FEBRUARY);
    mend("id=1", "leaves a gap");
    db.execute("DELETE FROM $.dim_items WHERE id = 3");
    mend("id=3", "a version is missing");
    replay();
    assertThat(db.lines("SELECT id, name FROM $.dim_items ORDER BY id, valid_from"))
        .containsExactly("1|cup", "1|mug", "1|mug", "2|pot", "3|a,\"b\"");
  }

  private void mend(String key, String text) {
    Run verdict = asof("verify");
    assertThat(verdict.code()).as(verdict.err()).isEqualTo(1);
    assertThat(verdict.lines()).singleElement().asString().contains(key, text);
    String from = verdict.err().replaceAll("(?s).*--from (\\S+).*", "$1");
    assertThat(rows("repair", "--from", from)).as("a dry run").hasSize(1);
    assertThat(rows("repair", "--from", from, "--apply")).hasSize(1);
    assertThat(rows("verify")).isEmpty();
  }

  @Test
  void takeOverVersionsWhatDiffersClosesWhatIsGoneAndSparesTheUnknownMember() {
    loadItems();
    db.execute(
        "CREATE SEQUENCE $.keys START WITH 100",
        "CREATE TABLE $.dim_items (sk int DEFAULT (NEXT VALUE FOR $.keys) PRIMARY KEY, id int, name"
            + " nvarchar(50), price decimal(10,2), valid_from datetime2(6), valid_to datetime2(6))",
        "INSERT INTO $.dim_items VALUES (0, 0, 'unknown', 0, '2000-01-01', '9999-12-31'), (1, 1,"
            + " 'stale', 1, '2023-01-01', '9999-12-31'), (2, 2, 'pot', NULL, '2023-01-01',"
            + " '9999-12-31'), (3, 8, 'ours', 1, '2023-01-01', '9999-12-31'), (4, 9, 'long gone',"
            + " 1, '2023-01-01', '9999-12-31')");

    assertThat(asof("verify").err()).contains("not known to be complete");
    assertThat(rows("repair", "items", "--from", "2024-06-01", "--keep", "8", "--apply"))
        .hasSize(4);

    assertThat(
            db.lines(
                "SELECT CASE WHEN sk < 100 THEN sk END, id, name, valid_from, CASE WHEN valid_to <"
                    + " '9999-01-01' THEN valid_to END FROM $.dim_items ORDER BY id, valid_from"))
        .map(line -> line.replace("T00:00", "").replace("null", ""))
        .containsExactly(
            "0|0|unknown|2000-01-01|",
            "1|1|stale|2023-01-01|2024-06-01",
            "|1|mug|2024-06-01|",
            "2|2|pot|2023-01-01|2024-06-01",
            "|3|a,\"b\"|2024-06-01|",
            "3|8|ours|2023-01-01|",
            "4|9|long gone|2023-01-01|2024-06-01");
    assertThat(rows("verify", "--from", "2024-06-01", "--to", "now", "--keep", "8")).isEmpty();
  }

  @Test
  void editedViewWithANewColumnIsBroughtIntoStep() {
    loadItems();
    source.putAll(
        Map.of(
            "table.include.list",
            "",
            "views",
            "v_items",
            "view.v_items.sql",
            db.inOwnSql("SELECT id, name FROM $.items")));
    pump();
    assertThat(rows("verify", "--from", "2024-02-15")).isEmpty();
    source.put("view.v_items.sql", db.inOwnSql("SELECT id, name, price FROM $.items WHERE id < 3"));

    assertThat(asof("verify").out()).contains("there is no column price");
    assertThat(rows("repair", "--from", "now", "--apply")).hasSize(2);

    assertThat(db.lines("SELECT id, name, price FROM $.dim_v_items WHERE valid_to > '9999-01-01'"))
        .containsExactly("1|mug|6.50");
    assertThat(db.sql().count("$.dim_v_items WHERE price IS NULL")).isEqualTo(4);
  }

  @Test
  void changesPastCompleteThroughAreNoDifferenceWhateverTheConventions() {
    loadItems();
    sink.putAll(
        Map.of(
            "type1.columns",
            "price",
            "start.of.time",
            "1900-01-01",
            "version.column",
            "n",
            "closing.gap.ms",
            "86400000"));
    db.execute("UPDATE $.items SET name = 'today' WHERE id = 1");
    pump();
    String between = db.now().toString();
    db.execute(
        "UPDATE $.items SET name = 'later', price = 99", "INSERT INTO $.items (id) VALUES (4)");

    assertThat(rows("verify")).isEmpty();
    assertThat(asof("verify", "--to", "now").lines()).hasSize(3);
    pump();
    assertThat(rows("verify", "--to", between)).isEmpty();
    assertThat(rows("verify")).isEmpty();
  }

  @Test
  void keysThatTheTableEquatesAreComparedAsOneAcrossBatches() {
    db.createTemporal("items", "id nvarchar(9) NOT NULL, name nvarchar(9)", "id");
    db.loadVersions(
        "items",
        "id, name",
        List.of("'A', 'upper', '2024-01-01', '2024-02-01'", "'a', 'lower', '2024-02-01', NULL"));
    db.execute(
        "INSERT INTO $.items (id, name) SELECT CONCAT('M', n), 'x' FROM " + db.numbers(21_000),
        "CREATE TABLE $.dim_items (id "
            + db.caseInsensitiveText(9)
            + ", name nvarchar(9), valid_from datetime2(7), valid_to datetime2(7))",
        "CREATE INDEX by_id ON $.dim_items (id)");
    pump();

    Run run = asof("verify");

    assertThat(run.err()).contains("21,001 keys", "equal to the source");
    assertThat(run.code()).isZero();
  }

  @Test
  void auditAndBitemporalTablesAreComparedAndMendedToo() {
    db.createTemporal(
        "rates",
        "id int NOT NULL, courier int NOT NULL, starts date NOT NULL, ends date, rate int",
        "id");
    db.loadVersions(
        "rates",
        "id, courier, starts, ends, rate",
        List.of(
            "1, 7, '2024-03-01', NULL, 20, '2024-03-01', NULL",
            "2, 7, '2024-03-03', NULL, 25, '2024-03-10', '2024-03-20'",
            "2, 8, '2024-03-03', NULL, 25, '2024-03-20', NULL"));
    addSink("log", "audit");
    sink.putAll(
        Map.of(
            "history.mode",
            "bitemporal",
            "business.period.columns",
            "starts,ends",
            "business.key.fields",
            "courier"));
    pump();
    assertThat(rows("verify")).isEmpty();
    assertThat(rows("verify", "--from", "2024-03-15")).isEmpty();

    db.execute(
        "DELETE FROM $.log_rates WHERE _change_type = 'update_preimage'",
        "UPDATE $.dim_rates SET rate = 1 WHERE courier = 7 AND rate = 25",
        "DELETE FROM $.asof_dim_rates_statements WHERE courier = 8",
        "DELETE FROM $.dim_rates WHERE courier = 8");
    assertThat(asof("verify").lines())
        .map(line -> line.replaceAll(".*Z,", ""))
        .containsExactlyInAnyOrder(
            "a change is missing", "the value differs in rate", "a statement is missing");

    assertThat(rows("repair", "--from", "beginning", "--apply")).hasSize(3);
    assertThat(rows("verify")).isEmpty();
  }

  @Test
  void columnThatTheSourceHasDroppedKeepsItsOldValues() {
    db.createTemporal("items", "id int NOT NULL, price int, starts date, ends date", "id");
    db.loadVersions(
        "items",
        "id, price",
        List.of("1, 5, '2024-01-01', '2024-02-01'", "1, 6, '2024-02-01', NULL"));
    addSink("log", "audit");
    addSink("bi", "bitemporal").put("business.period.columns", "starts,ends");
    pump();
    db.alterTemporal(Sandbox.Temporal.named("items"), "DROP COLUMN price");

    assertThat(rows("repair", "--from", "beginning", "--apply")).isEmpty();
    assertThat(db.lines("SELECT price FROM $.dim_items ORDER BY 1")).containsExactly("5", "6");
  }

  @Test
  void transformsAreRefusedSinceTheyMayHideValues() {
    loadItems();
    pump();
    source.put("transforms", "mask");

    assertThat(refusal("repair", "--from", "beginning", "--apply")).contains("has transforms");
  }
}
