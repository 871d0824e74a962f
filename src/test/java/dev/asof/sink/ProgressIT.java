package dev.asof.sink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.asof.testing.SinkRun;
import dev.asof.testing.SourceRun;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** {@code asof_progress}, fed by the real source. */
class ProgressIT extends SinkContract {
  private SourceRun source;

  @BeforeEach
  void createSource() {
    db.createTemporal("items", "id int NOT NULL, name nvarchar(50)", "id");
    db.execute("INSERT INTO $.items (id, name) VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')");
    source = closing(new SourceRun(db.sourceSettings())).start();
  }

  private List<SourceRecord> untilNow() {
    List<SourceRecord> records = new ArrayList<>();
    source.pass(db.now(), records::add);
    return records;
  }

  private Instant completeThrough() {
    Object value =
        db.sql()
            .value("SELECT complete_through FROM $.asof_progress WHERE table_name = 'dim_items'");
    return value == null ? null : ((LocalDateTime) value).toInstant(ZoneOffset.UTC);
  }

  private static SourceRecord inPartition(int partition, SourceRecord record) {
    return record.newRecord(
        record.topic(),
        partition,
        record.keySchema(),
        record.key(),
        record.valueSchema(),
        record.value(),
        null);
  }

  @Test
  void advancesWhileTheSourceIsIdle() {
    SinkRun sink = sink().write(untilNow());
    Instant later = db.now();
    assertThat(completeThrough()).isBefore(later);

    sink.write(untilNow());

    assertThat(completeThrough()).isBetween(later.minusMillis(1), db.now());
  }

  @Test
  void waitsForAnotherTasksPartitionAcrossASourceRestart() {
    Instant start = db.now();
    List<SourceRecord> beforeRestart = source.take(3);
    source.restart();

    sink().write(beforeRestart.get(0), beforeRestart.get(2)).write(untilNow());
    assertThat(completeThrough())
        .satisfiesAnyOf(
            at -> assertThat(at).isNull(), at -> assertThat(at).isBefore(firstChange()));

    sink().write(inPartition(1, beforeRestart.get(1)));
    assertThat(completeThrough()).isAfter(start);
  }

  private Instant firstChange() {
    return ((LocalDateTime) db.sql().value("SELECT MIN(valid_from) FROM $.items"))
        .toInstant(ZoneOffset.UTC);
  }

  @Test
  void isHeldByADeadLetterUntilThatIsReplayed() {
    createItems("name nvarchar(3), " + PERIOD);
    List<SourceRecord> records = untilNow();
    Instant before = db.now();
    db.execute("UPDATE $.items SET name = 'too long' WHERE id = 1");
    Instant after = db.now();
    records.addAll(untilNow());

    SinkRun sink = sink().tolerant().write(records);
    assertThat(sink.deadLetters).hasSize(1);
    assertThat(completeThrough()).isBetween(before.minusSeconds(5), after);

    db.execute("ALTER TABLE $.dim_items ALTER COLUMN name nvarchar(50)");
    sink.rewind().write(records);
    assertThat(completeThrough()).isAfter(after);
  }

  @Test
  void isResetWithItsTable() {
    List<SourceRecord> records = untilNow();
    SinkRun sink = sink().write(records);
    db.execute("DROP TABLE $.dim_items", "UPDATE $.items SET name = 'new' WHERE id = 1");
    Instant changed = db.now();
    List<SourceRecord> later = untilNow();

    sink.write(later);
    assertThat(completeThrough()).isNull();

    sink.rewind().write(records).write(later);
    assertThat(completeThrough()).isAfter(changed);
  }
}
