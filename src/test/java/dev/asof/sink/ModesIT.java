package dev.asof.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.asof.testing.Completeness;
import dev.asof.testing.Seeds;
import dev.asof.testing.SinkRun;
import dev.asof.testing.SourceRun;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;

/** Audit and bitemporal tables. */
class ModesIT extends SinkContract {
  private static final String LOG =
      "SELECT id, name, _change_type FROM $.dim_items ORDER BY _commit_version, id, _change_type"
          + " DESC";

  @Test
  void auditHoldsEachChangeOnceFromEitherFormatInAnyOrder() {
    db.createTemporal("items", "id int NOT NULL, name nvarchar(9), price decimal(9,2)", "id");
    db.loadVersions(
        "items",
        "id, name, price",
        List.of(
            "1, 'a', 1.5, '2024-01-01', '2024-02-01'",
            "1, 'b', 2, '2024-02-01', '2024-03-01'",
            "2, 'c', 3, '2024-01-01', '2024-04-01'",
            "2, 'c', 3, '2024-04-01', NULL"));
    List<SourceRecord> records = new ArrayList<>(read(Map.of()));
    records.addAll(read(Map.of("output.format", "change-feed")));
    records.addAll(read(Map.of()));
    Collections.shuffle(records, new Random(1));
    SinkRun sink = sink().with("history.mode", "Audit").with("on.expired.records", "continue");

    sink.write(records.subList(0, 9));
    records.subList(9, records.size()).forEach(sink::write);
    sink.write(read(Map.of("start.from", "2024-02-15")));

    assertThat(db.lines(LOG))
        .containsExactly(
            "1|a|insert",
            "2|c|insert",
            "1|a|update_preimage",
            "1|b|update_postimage",
            "1|b|delete",
            "2|c|update_preimage",
            "2|c|update_postimage");
    assertThat(
            db.lines(
                "SELECT price, _commit_timestamp, _commit_version FROM $.dim_items WHERE"
                    + " _change_type = 'delete'"))
        .containsExactly("2.00|2024-03-01T00:00|638448480000000000");
  }

  @Test
  void changeFeedAlsoLoadsADimensionAndCompletesIt() {
    db.createTemporal("items", "id int NOT NULL, name nvarchar(9)", "id");
    db.loadVersions(
        "items",
        "id, name",
        List.of(
            "1, 'a', '2024-01-01 00:00:01', '2024-01-01 00:00:02'",
            "1, 'b', '2024-01-01 00:00:02', '2024-01-01 00:00:03'"));
    Instant now = db.now();

    sink().write(read(Map.of("output.format", "change-feed")));

    assertThat(history()).containsExactly("a[1,2)", "b[2,3)");
    assertThat(Completeness.through(db.sql(), db.schema(), 1)).isAfterOrEqualTo(now);
  }

  @Test
  void auditKeepsDebeziumChangesOfOneInstantApartAndRefusesUnsentValues() {
    List<SinkRecord> records =
        List.of(
            items.debezium("c", Events.START, 5, 1, "a"),
            items.debezium("u", Events.START, 6, 1, "b"),
            items.debezium("u", Events.START, 10, 1, "a"),
            items.debezium("u", Events.START, 11, 1, "__debezium_unavailable_value"));
    SinkRun sink = sink().with("history.mode", "audit").tolerant();

    sink.write(records).write(records);

    assertThat(db.lines("SELECT name FROM $.dim_items ORDER BY _commit_position"))
        .containsExactly("a", "b", "a");
    assertThat(sink.deadLetters)
        .hasSize(2)
        .allMatch(letter -> letter.error().contains("was not sent"));
  }

  @Test
  void correctionsMovesAndDeletesGiveTheSameRowsInAnyOrder() {
    db.createTemporal(
        "rates", "id int NOT NULL, courier int, starts date, ends date, rate int", "id");
    db.loadVersions(
        "rates",
        "id, courier, starts, ends, rate",
        List.of(
            "1, 7, '2024-03-01', NULL, 20, '2024-03-01', NULL",
            "2, 7, '2024-03-03', '2024-03-06', 25, '2024-03-10', '2024-03-20'",
            "2, 7, '2024-03-08', NULL, 25, '2024-03-20', '2024-03-30'"));
    List<String> expected =
        List.of(
            "20 01..∞ believed 01..10",
            "20 01..03 believed 10..20",
            "25 03..06 believed 10..20",
            "20 06..∞ believed 10..20",
            "20 01..08 believed 20..30",
            "25 08..∞ believed 20..30",
            "20 01..∞ believed 30..∞");

    for (int seed = 0; seed < 4; seed++) {
      db.execute("DROP TABLE IF EXISTS $.dim_rates");
      List<SourceRecord> records =
          new ArrayList<>(
              read(Map.of("output.format", seed % 2 == 0 ? "envelope" : "change-feed")));
      records.removeIf(SourceRun::isHeartbeat);
      Collections.shuffle(records, Seeds.random(seed));
      SinkRun sink = bitemporal().with("business.key.fields", "courier");
      records.forEach(sink::write);
      List<String> once = db.lines("SELECT * FROM $.dim_rates ORDER BY surrogate_key");
      sink.write(records);

      assertThat(
              db.sql()
                  .rows(
                      "SELECT rate, valid_from, valid_to, tx_from, tx_to FROM $.dim_rates WHERE"
                          + " tx_from < tx_to ORDER BY tx_from, valid_from"))
          .map(
              row ->
                  "%s %s..%s believed %s..%s".formatted(row.stream().map(ModesIT::day).toArray()))
          .isEqualTo(expected);
      assertThat(db.lines("SELECT * FROM $.dim_rates ORDER BY surrogate_key")).isEqualTo(once);
      assertThat(db.sql().count("$.dim_rates WHERE is_current = CAST(1 AS bit)")).isEqualTo(1);
    }
  }

  @Test
  void flatCorrectionsOverlayABackwardSpanIsRefusedAndANewColumnFollows() {
    SinkRun sink =
        bitemporal().with("event.time.field", "seen").with("end.of.time", "null").tolerant();

    sink.write(flat("2024-03-01", "2024-03-01", null, Map.of("rate", 20L)));
    sink.write(
        flat("2024-03-10", "2024-03-03", null, Map.of("rate", 25L, "note", "late")),
        flat("2024-03-11", "2024-03-05", "2024-03-04", Map.of("rate", 1L)));

    assertThat(
            db.lines(
                "SELECT rate, note, valid_to FROM $.dim_rates WHERE tx_to IS NULL ORDER BY"
                    + " valid_from"))
        .containsExactly("20|null|2024-03-03T00:00", "25|late|null");
    assertThat(sink.deadLetters)
        .singleElement()
        .matches(letter -> letter.error().contains("ends before it starts"));
  }

  @Test
  void settingsThatAModeWouldIgnoreAreRefused() {
    assertThat(errors(sink().with("history.mode", "bitemporal")))
        .containsKey("business.period.columns");
    assertThat(
            errors(
                sink()
                    .with("history.mode", "audit")
                    .with("type1.columns", "name")
                    .with("delete.mode", "ignore")))
        .containsKeys("type1.columns", "delete.mode");
    createItems("name nvarchar(9), " + PERIOD);
    assertThat(errors(bitemporal()).get("history.mode")).contains("tx_from");
  }

  private SinkRun bitemporal() {
    return sink()
        .with("history.mode", "bitemporal")
        .with("business.period.columns", "[Starts], ends")
        .with("on.expired.records", "continue");
  }

  private static SinkRecord flat(
      String seen, String starts, String ends, Map<String, Object> more) {
    Map<String, Object> row = Events.map("seen", seen, "starts", starts, "ends", ends);
    row.putAll(more);
    return new SinkRecord("db.s.rates", 0, null, Map.of("courier", 7L), null, row, 0);
  }

  private static Object day(Object value) {
    if (value instanceof LocalDateTime time) {
      return time.getYear() == 9999 ? "∞" : "%02d".formatted(time.getDayOfMonth());
    }
    return value;
  }

  private List<SourceRecord> read(Map<String, String> more) {
    List<SourceRecord> records = new ArrayList<>();
    try (SourceRun source = new SourceRun(db.sourceSettings())) {
      source.settings.putAll(more);
      source.start().pass(db.now(), records::add);
    }
    return records;
  }
}
