package dev.asof.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.asof.testing.Json;
import dev.asof.testing.Sandbox;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** {@code changes} and {@code history}. */
class ReadingIT extends CommandContract {
  @Test
  void changesAreTheFeedOfARangeInEachFormat() {
    loadItems();

    assertThat(asof("changes", "[ITEMS]", "--from", "2024/3/1", "--to", "2024-03-01 00:00").out())
        .isEqualTo(
            """
            id,name,price,_change_type,_commit_timestamp,_commit_version
            1,mug,5.00,update_preimage,2024-03-01T00:00:00.0000000Z,638448480000000000
            1,mug,6.50,update_postimage,2024-03-01T00:00:00.0000000Z,638448480000000000
            2,pot,,delete,2024-03-01T00:00:00.0000000Z,638448480000000000
            """);
    assertThat(rows("changes", db.schema() + ".items"))
        .hasSize(8)
        .last()
        .asString()
        .startsWith("3,\"a,\"\"b\"\"\",1.00,insert");
    assertThat(asof("changes", "items", "--to", "2024-01-31", "--format", "JSONL").out().lines())
        .map(Json::parse)
        .map(row -> row.get("name").asText() + row.get("price"))
        .containsExactly("cup5.0", "potnull");
    assertThat(refusal("changes", "items", "--from", "2024-03-01", "--to", "2024-01-01"))
        .contains("--from is after --to");
    assertThat(refusal("changes", "items", "--to", "2999-01-01")).contains("in the future");
    assertThat(refusal("changes", "items", "--to", "03/01/2024")).contains("year first");
    assertThat(refusal("changes", "itmes"))
        .contains("no temporal table or view itmes", db.schema() + ".items");
  }

  @Test
  void historyMarksWhatChangedAndCountsCommits() {
    loadItems();

    assertThat(asof("history", "items", "1", "--format", "table").out())
        .isEqualTo(
            """
            _commit_timestamp             _change  id  name  price
            ----------------------------  -------  --  ----  -----
            2024-01-01T00:00:00.0000000Z  insert    1  cup    5.00
            2024-02-01T00:00:00.0000000Z  update    1  *mug   5.00
            2024-03-01T00:00:00.0000000Z  update    1  mug   *6.50
            """);
    assertThat(rows("history", "items", "ID=1", "--from", "2024-02-15"))
        .containsExactly(
            "2024-02-01T00:00:00.0000000Z,earlier,1,mug,5.00,\"\"",
            "2024-03-01T00:00:00.0000000Z,update,1,mug,6.50,price");
    assertThat(rows("history", "items"))
        .map(line -> line.substring(19).replace("T00:00:00.0000000Z", ""))
        .containsExactly("2024-01-01,2,0,0", "2024-02-01,1,1,0", "2024-03-01,0,1,1");
    assertThat(asof("history", "items", "9").err()).contains("No history");
    assertThat(refusal("history", "items", "1; DROP TABLE x"))
        .contains("is not a value of key column id");
  }

  @Test
  void viewsAndCompositeKeysAreReadAndExcludedColumnsAreNot() {
    loadItems();
    db.createTemporal(
        "stock", "shop nvarchar(5) NOT NULL, item int NOT NULL, secret int", "shop, item");
    db.loadVersions(
        "stock",
        "shop, item, secret",
        List.of("'a,b', 1, 7, '2024-01-15', NULL", "'c', 3, 7, '2024-02-15', NULL"));
    source.putAll(Map.of("views", "v_stock", "column.exclude.list", ".*\\.secret"));
    source.put(
        "view.v_stock.sql",
        db.inOwnSql(
            "SELECT s.shop, s.item, i.name FROM $.stock s JOIN $.items i ON i.id = s.item"));

    assertThat(rows("history", "v_stock", "item=1, shop=\"a,b\""))
        .containsExactly(
            "2024-01-15T00:00:00.0000000Z,insert,\"a,b\",1,cup,\"\"",
            "2024-02-01T00:00:00.0000000Z,update,\"a,b\",1,mug,name");
    assertThat(rows("changes", "v_stock", "--from", "2024-01-20")).hasSize(3);
    assertThat(asof("changes", "stock").out()).startsWith("shop,item,_change_type");
    assertThat(refusal("history", "stock", "c")).contains("shop=...,item=...");
    assertThat(refusal("history", "stock", "toolong,1")).contains("key column shop");
  }

  @Test
  void spanThatAnOpenTransactionMayYetChangeIsRefused() {
    loadItems();
    db.connect().begin();

    assertThat(refusal("changes", "items", "--to", "now")).contains("open transaction of");
    assertThat(rows("changes", "items", "--to", "2024-12-31")).hasSize(8);
  }

  @Test
  void instantBeforeRetentionIsRefused() {
    needs(Sandbox.Feature.RETENTION);
    loadItems();
    db.setRetentionDays(Sandbox.Temporal.named("items"), 30);

    assertThat(refusal("changes", "items", "--from", "2024-02-01"))
        .contains("before the retention");
    assertThat(refusal("query", "--at", "2024-02-01", "SELECT * FROM $.items"))
        .contains("before the retention");
    assertThat(asof("doctor").out()).contains("keeps history for 30 days");
    assertThat(rows("changes", "items")).isEmpty();
  }
}
