package dev.asof.sink.table;

import dev.asof.engine.Column;
import dev.asof.engine.ColumnType;
import dev.asof.engine.Session;
import dev.asof.engine.TableName;
import dev.asof.event.DataType;
import dev.asof.event.Kind;
import dev.asof.event.Times;
import java.sql.SQLException;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The side table that lists the columns which have been erased for a key. It outlives its
 * dimension, so that not even a rebuild brings their values back.
 */
final class ForgottenTable {
  private final SideTable table;

  ForgottenTable(Session session, TableName dimension) {
    table =
        new SideTable(
            session,
            dimension,
            "_forgotten",
            List.of(Map.entry("asof_column", DataType.sized(Kind.UTF16, 128))));
  }

  SideTable table() {
    return table;
  }

  /** What an erased column holds: NULL if it may, and otherwise the least that its type can say. */
  static @Nullable Object blank(Column column) {
    if (column.is(Column.Trait.NULLABLE)) {
      return null;
    }
    ColumnType type = column.type();
    Kind kind = type.kind();
    Object value =
        switch (kind) {
          case TEXT, UTF16, XML -> "";
          case JSON -> "{}";
          case HIERARCHY -> "/";
          case UUID -> new UUID(0, 0).toString();
          case BYTES, GEOGRAPHY, GEOMETRY -> new byte[0];
          case TIME -> LocalTime.MIDNIGHT;
          case DATE, TIMESTAMP, INSTANT, ZONED ->
              Times.valueOf(Objects.requireNonNull(type.grid()).first(), kind);
          case BOOLEAN, INT16, INT32, INT64, FLOAT32, FLOAT64, DECIMAL -> 0;
        };
    return Coercion.convert(value, type);
  }

  /** Blanks the forgotten columns in the keys' new events. */
  void erase(Layout layout, StagedKeys keys) throws SQLException {
    if (!table.exists()) {
      return;
    }
    keys.join(
        table.name(),
        table.columns(List.of()),
        "",
        (work, row) -> {
          int place = layout.place(String.valueOf(row[0]));
          if (place >= layout.key().size()) {
            Object blank = blank(layout.data().get(place));
            work.events.replaceAll(
                event ->
                    event.deleted() ? event : event.holding(event.values().with(place, blank)));
          }
        });
  }
}
