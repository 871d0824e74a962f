package dev.asof.sink.table;

import dev.asof.engine.Session;
import dev.asof.engine.TableName;
import dev.asof.event.DataType;
import dev.asof.event.Kind;
import dev.asof.event.Times;
import dev.asof.sink.history.Event;
import dev.asof.sink.history.Values;
import dev.asof.sink.input.Stamps;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The side table that holds every event of a bitemporal table, since a row shows only the part that
 * is believed.
 */
final class StatementTable {
  private static final Map<Event.Effect, String> LETTERS =
      Map.of(Event.Effect.ADDS, "A", Event.Effect.REPLACES, "R", Event.Effect.DELETES, "D");

  private final SideTable table;

  StatementTable(Session session, TableName dimension) {
    table =
        new SideTable(
            session,
            dimension,
            "_statements",
            List.of(
                Map.entry("asof_at", DataType.of(Kind.INT64)),
                Map.entry("asof_position", DataType.sized(Kind.UTF16, Stamps.LONGEST_POSITION)),
                Map.entry("asof_kind", DataType.sized(Kind.UTF16, 1)),
                Map.entry("asof_origin", DataType.of(Kind.UUID))));
  }

  SideTable table() {
    return table;
  }

  void load(Layout layout, StagedKeys keys) throws SQLException {
    int size = layout.data().size();
    Map<Object, Event.Effect> effects = new HashMap<>();
    LETTERS.forEach((effect, letter) -> effects.put(letter, effect));
    keys.join(
        table.name(),
        table.columns(layout.data()),
        "",
        (work, row) ->
            work.statements.add(
                new Event(
                    MarkTable.stamp(row[size], row[size + 1]),
                    Objects.requireNonNull(effects.get(row[size + 2])),
                    new Values(Arrays.copyOf(row, size)),
                    String.valueOf(row[size + 3]))));
  }

  void insert(Layout layout, List<Event> events) throws SQLException {
    int size = layout.data().size();
    List<@Nullable Object[]> rows = new ArrayList<>(events.size());
    for (Event event : events) {
      @Nullable Object[] row = event.values().toArray(size + 4);
      row[size] = Times.ticks(event.stamp().at());
      row[size + 1] = event.stamp().position();
      row[size + 2] = LETTERS.get(event.effect());
      row[size + 3] = event.origin();
      rows.add(row);
    }
    table.insert(layout.data(), rows);
  }
}
