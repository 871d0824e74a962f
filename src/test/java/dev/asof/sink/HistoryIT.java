package dev.asof.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.asof.sink.history.NaiveHistory;
import dev.asof.sink.history.NaiveHistory.Conventions;
import dev.asof.sink.history.NaiveHistory.Fact;
import dev.asof.sink.history.NaiveHistory.Span;
import dev.asof.testing.Oracle;
import dev.asof.testing.Seeds;
import dev.asof.testing.SinkRun;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

/** The rows that events give, whatever their order. */
class HistoryIT extends SinkContract {
  @Test
  void longRunsOfOneKeyConvergeThoughOnlyTheRowsAroundThemAreLoaded() {
    SinkRun sink = sink();
    for (int id = 1; id <= 8; id++) {
      Random random = new Random(id);
      List<SinkRecord> records = new ArrayList<>();
      for (int second = 0; second < 480; second++) {
        boolean quiet = second / 60 % 3 == 1;
        String name =
            id % 2 == 0 && random.nextInt(3) > 0
                ? "__debezium_unavailable_value"
                : "v" + random.nextInt(quiet ? 1 : 3);
        records.add(
            items.debezium(
                random.nextInt(quiet ? 60 : 6) == 0 ? "d" : "u",
                Events.START.plusSeconds(second),
                second,
                id,
                name));
      }
      List<List<SinkRecord>> runs =
          new ArrayList<>(
              IntStream.range(0, 12)
                  .mapToObj(run -> records.subList(run * 40, run * 40 + 40))
                  .toList());
      Collections.shuffle(runs, random);
      sink.with("table.name.format", db.schema() + ".whole").rewind().write(records);
      sink.with("table.name.format", db.schema() + ".runs").rewind();
      runs.forEach(sink::write);
      runs.subList(0, 3).forEach(sink::write);
    }

    Function<String, Object> steps =
        table ->
            Oracle.withoutNoOps(
                Oracle.dimension(
                    db.sql(), "SELECT valid_from, valid_to, id, name FROM $." + table));
    assertThat(steps.apply("runs")).isEqualTo(steps.apply("whole"));
  }

  @Test
  void createsADimensionAndVersionsIt() {
    sink()
        .write(items.put(1, 1, "A"))
        .write(items.put(2, 1, "B"), items.put(2, 2, "X"))
        .write(items.delete(3, 2));

    assertThat(history()).containsExactly("A[1,2)", "B[2,∞)", "X[2,3)");
    assertThat(db.lines("SELECT is_current FROM $.dim_items ORDER BY surrogate_key"))
        .containsExactly("false", "true", "false");
    assertThat(db.sql().count("$.asof_dim_items_marks")).isZero();
  }

  @Test
  void d1SameValueAfterADeleteIsANewRow() {
    sink().write(items.put(1, 1, "A")).write(items.delete(2, 1)).write(items.put(3, 1, "A"));

    assertThat(history()).containsExactly("A[1,2)", "A[3,∞)");
  }

  @Test
  void d2ReturnToAValueInOneBatch() {
    sink().write(items.put(1, 1, "A"), items.put(2, 1, "B"), items.put(3, 1, "A"));

    assertThat(history()).containsExactly("A[1,2)", "B[2,3)", "A[3,∞)");
  }

  @Test
  void d3NullIsAValue() {
    SinkRun sink = sink();
    String[] names = {null, "a", null, ""};
    for (int i = 0; i < names.length; i++) {
      sink.write(items.put(i + 1, 1, names[i]));
    }

    assertThat(history()).containsExactly("null[1,2)", "a[2,3)", "null[3,4)", "[4,∞)");
  }

  @Test
  void d4CaseAndTrailingSpacesAreChanges() {
    createItems("name " + db.caseInsensitiveText(10) + ", " + PERIOD);
    sink()
        .write(items.put(1, 1, "acme"))
        .write(items.put(2, 1, "ACME"))
        .write(items.put(3, 1, "ACME "));

    assertThat(history()).containsExactly("acme[1,2)", "ACME[2,3)", "ACME [3,∞)");
  }

  @Test
  void d5LateEventSplitsARowAtAnEventThatLeftNone() {
    sink()
        .write(items.put(1, 1, "A"))
        .write(items.put(3, 1, "A"))
        .rewind()
        .write(items.put(2, 1, "B"));

    assertThat(history()).containsExactly("A[1,2)", "B[2,3)", "A[3,∞)");
  }

  @Test
  void nextEventClosesBothOpenRowsThatAnotherLoaderLeft() {
    createItems("name nvarchar(5), " + PERIOD);
    sink().write(items.put(1, 1, "A"), items.put(2, 1, "B")).close();
    db.execute("UPDATE $.dim_items SET valid_to = (SELECT MAX(valid_to) FROM $.dim_items)");

    sink().write(items.put(3, 1, "C"));

    assertThat(history()).containsExactly("A[1,2)", "B[2,3)", "C[3,∞)");
  }

  @Test
  void deleteMayComeBeforeItsCreate() {
    sink().write(items.delete(5, 1)).write(items.put(1, 1, "A"));

    assertThat(history()).containsExactly("A[1,5)");
  }

  @Test
  void d6RepeatsAndACrashBeforeTheOffsetCommitChangeNothing() {
    List<SinkRecord> events =
        List.of(
            items.put(1, 1, "A"),
            items.put(2, 1, "B"),
            items.put(3, 1, "B"),
            items.delete(4, 1),
            items.put(1, 2, "C"));
    SinkRun sink = sink().write(events);
    String everything = "SELECT * FROM $.dim_items ORDER BY surrogate_key";
    List<String> once = db.lines(everything);

    sink.rewind();
    events.forEach(event -> sink.write(event, event));

    assertThat(db.lines(everything)).isEqualTo(once).hasSize(3);
    assertThat(db.sql().count("$.asof_dim_items_marks")).isEqualTo(1);
  }

  @Test
  void d7NoOpUpdatesAndIgnoredFieldsAddNoRow() {
    Events wide =
        new Events(
            "db.s.items",
            "id",
            Schema.INT32_SCHEMA,
            "name",
            Schema.OPTIONAL_STRING_SCHEMA,
            "edited_by",
            Schema.OPTIONAL_INT32_SCHEMA);
    createItems("name nvarchar(10), " + PERIOD);

    sink()
        .with("ignored.fields", "Edited By")
        .write(wide.put(1, 1, "A", 1))
        .write(wide.put(2, 1, "A", 1), wide.put(3, 1, "A", 2));

    assertThat(history()).containsExactly("A[1,∞)");
  }

  @Test
  void d9KeysThatTheCollationEquatesAreOneChain() {
    Events coded =
        new Events("db.s.items", "id", Schema.STRING_SCHEMA, "name", Schema.OPTIONAL_STRING_SCHEMA);
    db.execute(
        "CREATE TABLE $.dim_items (id "
            + db.caseInsensitiveText(5)
            + " NOT NULL, name nvarchar(5), "
            + PERIOD
            + ")");

    sink()
        .write(coded.put(1, "k", "a"), coded.put(2, "K", "b"), coded.put(1, "other", "x"))
        .write(coded.put(3, "k", "c"), coded.delete(3, "K"));

    assertThat(history()).containsExactly("a[1,2)", "b[2,3)", "c[3,∞)", "x[1,∞)");
  }

  @Test
  void createdDimensionKeepsKeysThatDifferInCaseApart() {
    Events coded =
        new Events("db.s.items", "id", Schema.STRING_SCHEMA, "name", Schema.OPTIONAL_STRING_SCHEMA);

    sink().write(coded.put(1, "k", "a"), coded.put(2, "K", "b"));

    assertThat(history()).containsExactlyInAnyOrder("a[1,∞)", "b[2,∞)");
  }

  @Test
  void d10VersionsInOneTickShareARowWithTheLaterValue() {
    createItems(
        "name nvarchar(5), valid_from datetime2(0) NOT NULL, valid_to datetime2(0) NOT NULL");
    Instant second = Events.START.plusSeconds(5);

    sink()
        .write(items.put(1, 1, "A"), items.put(second.plusMillis(600), 1, "B"))
        .write(items.put(second.plusMillis(900), 1, "C"))
        .write(items.put(second.plusMillis(700), 1, "late"));

    assertThat(history()).containsExactly("A[1,5)", "C[5,∞)");
  }

  @Test
  void d10VersionsInsideTheClosingGapShareARowAndNoneEndsBeforeItStarts() {
    Instant second = Events.START.plusSeconds(5);

    sink()
        .with("closing.gap.ms", "1000")
        .write(items.put(1, 1, "A"), items.put(second, 1, "B"), items.put(second, 2, "X"))
        .write(items.put(second.plusMillis(400), 1, "C"), items.delete(second.plusMillis(400), 2));

    assertThat(history()).containsExactly("A[1,4)", "C[5,∞)", "X[5,5)");
  }

  @Test
  void d11LaterInTheLogWinsWithinAMillisecondAlsoOnReplay() {
    SinkRecord first = items.debezium("u", Events.START, 99, 1, "z first");
    SinkRecord second = items.debezium("u", Events.START, 100, 1, "a second");

    SinkRun sink = sink().write(first).write(second);
    assertThat(history()).containsExactly("a second[0,∞)");
    sink.write(first);
    assertThat(history()).containsExactly("a second[0,∞)");
  }

  @Test
  void shuffledRepeatedAndRebatchedHistoriesMatchTheNaiveModel() {
    for (int seed = 0; seed < 14; seed++) {
      Random random = new Random(seed * 7919L);
      Conventions conventions = Conventions.random(random);
      Events events =
          new Events(
              "db.s.t" + seed,
              "id",
              Schema.INT32_SCHEMA,
              "name",
              Schema.OPTIONAL_STRING_SCHEMA,
              "note",
              Schema.OPTIONAL_STRING_SCHEMA);
      Map<Integer, List<Span>> expected = new HashMap<>();
      List<SinkRecord> records = new ArrayList<>();
      for (int id = 0; id < 60; id++) {
        List<Fact> facts = NaiveHistory.facts(random, conventions);
        expected.put(id, NaiveHistory.expected(facts, conventions));
        for (Fact fact : facts) {
          Instant at = Instant.ofEpochSecond(fact.second());
          records.add(
              events.debezium(
                  fact.deleted() ? "d" : "u", at, fact.position(), id, fact.name(), fact.note()));
        }
      }
      int gap = conventions.tick() > 1 ? conventions.tick() : 0;
      try (SinkRun sink = sink()) {
        sink.with("closing.gap.ms", "" + gap * 1_000)
            .with("start.of.time", conventions.lowDate() ? "1970-01-01" : "")
            .with("type1.columns", conventions.type1() ? "note" : "")
            .with("delete.mode", conventions.deletes().name())
            .with("deleted.flag.column", "gone")
            .with("end.of.time", random.nextBoolean() ? "NULL" : "")
            .with("version.column", "number");
        NaiveHistory.deliveries(records, random, 200).forEach(sink::write);
      }

      Map<Long, List<Span>> stored = stored("dim_t" + seed, gap);
      expected.forEach(
          (id, spans) ->
              assertThat(NaiveHistory.merged(stored.getOrDefault((long) id, List.of())))
                  .as("%s, key %d", conventions, id)
                  .isEqualTo(spans));
    }
  }

  /** A version column makes the sink load every row of a key. */
  @Test
  void loadingOnlyAKeysLastRowsGivesWhatLoadingAllOfThemDoes() {
    for (int seed = 0; seed < 4; seed++) {
      Random random = Seeds.random(seed);
      List<SinkRecord> records = new ArrayList<>();
      for (int second = 0; second < 40; second++) {
        for (int id = 0; id < 30; id++) {
          int delay = random.nextInt(5) == 0 ? random.nextInt(9) : 0;
          Instant at = Events.START.plusSeconds(second - delay);
          String operation = random.nextInt(6) == 0 ? "d" : "u";
          records.add(items.debezium(operation, at, second, id, "v" + random.nextInt(3)));
        }
      }
      List<List<String>> tables = new ArrayList<>();
      for (String number : List.of("", "number")) {
        String table = "t" + seed + number;
        try (SinkRun sink = sink()) {
          sink.with("table.name.format", db.schema() + "." + table)
              .with("closing.gap.ms", seed % 2 == 0 ? "0" : "2000")
              .with("version.column", number);
          for (int first = 0; first < records.size(); first += 50) {
            sink.write(records.subList(first, first + 50));
          }
        }
        tables.add(
            db.lines(
                "SELECT id, valid_from, valid_to, name, is_current FROM $."
                    + table
                    + " ORDER BY 1, 2, 3, 4"));
      }
      assertThat(tables.get(0))
          .as("seed %d", seed)
          .hasSizeGreaterThan(200)
          .isEqualTo(tables.get(1));
    }
  }

  private Map<Long, List<Span>> stored(String table, int gap) {
    Map<Long, List<Span>> spans = new HashMap<>();
    db.sql()
        .forEach(
            "SELECT id, valid_from, valid_to, name, note, gone, is_current FROM $."
                + table
                + " WHERE number > 0",
            row -> {
              boolean open = Events.seconds(row.get(2)).equals("∞");
              assertThat(row.get(6)).isEqualTo(open);
              spans
                  .computeIfAbsent((Long) row.get(0), id -> new ArrayList<>())
                  .add(
                      new Span(
                          epoch(row.get(1)),
                          open ? NaiveHistory.OPEN : epoch(row.get(2)) + gap,
                          (String) row.get(3),
                          (String) row.get(4),
                          (Boolean) row.get(5)));
            });
    return spans;
  }

  private static long epoch(Object stored) {
    return ((LocalDateTime) stored).toEpochSecond(ZoneOffset.UTC);
  }

  @Test
  void marksCanBePrunedOnceEarlierEventsAreIgnored() {
    SinkRun sink = sink().write(items.put(1, 1, "A"), items.put(3, 1, "A"), items.put(9, 1, "A"));

    sink.rewind()
        .with("ignore.events.before", Events.START.plusSeconds(5).toString())
        .write(items.put(2, 1, "too late"), items.put(6, 1, "B"));

    assertThat(history()).containsExactly("A[1,6)", "B[6,9)", "A[9,∞)");
    assertThat(db.sql().count("$.asof_dim_items_marks")).isEqualTo(1);
  }
}
