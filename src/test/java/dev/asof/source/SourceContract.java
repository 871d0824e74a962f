package dev.asof.source;

import dev.asof.testing.Contract;
import dev.asof.testing.Sandbox.Temporal;
import dev.asof.testing.Server;
import dev.asof.testing.SourceRun;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/** What the source's suites share. Most use one table, {@code items (id, name)}. */
abstract class SourceContract extends Contract {
  static final Temporal ITEMS = Temporal.named("items");

  protected static Server[] servers() {
    return Server.chosen(Server.values());
  }

  void createItems() {
    db.createTemporal(ITEMS, "id int NOT NULL, name nvarchar(50)", "id");
  }

  void insert(int id, String name) {
    change("INSERT INTO $.items (id, name) VALUES (%d, '%s')".formatted(id, name));
  }

  void rename(int id, String name) {
    change("UPDATE $.items SET name = '%s' WHERE id = %d".formatted(name, id));
  }

  /** Runs each statement in a tick of its own; SQL Server's clock moves only every few ms. */
  void change(String... statements) {
    for (String statement : statements) {
      db.execute(statement);
      nextTick();
    }
  }

  void nextTick() {
    Instant before = db.now();
    while (!db.now().isAfter(before)) {
      Thread.onSpinWait();
    }
  }

  SourceRun source() {
    return closing(new SourceRun(db.sourceSettings()));
  }

  /** Everything that has been committed, each event as {@code op before>after}. */
  List<String> drain(SourceRun source) {
    return brief(source.through(db.now()));
  }

  static List<String> brief(List<SourceRecord> records) {
    return records.stream().map(SourceContract::brief).toList();
  }

  static String brief(SourceRecord record) {
    Struct value = (Struct) record.value();
    if (value == null) {
      return "tombstone " + text((Struct) record.key());
    }
    return value.get("op")
        + " "
        + text(value.getStruct("before"))
        + ">"
        + text(value.getStruct("after"));
  }

  static String validFrom(SourceRecord record) {
    return ((Struct) record.value()).getStruct("source").getString("valid_from");
  }

  static Struct after(SourceRecord record) {
    return ((Struct) record.value()).getStruct("after");
  }

  private static String text(Struct row) {
    return row == null
        ? ""
        : row.schema().fields().stream()
            .map(field -> Objects.toString(row.get(field)))
            .collect(Collectors.joining(","));
  }
}
