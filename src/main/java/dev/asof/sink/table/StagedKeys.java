package dev.asof.sink.table;

import dev.asof.engine.Column;
import dev.asof.engine.ColumnType;
import dev.asof.engine.Dialect;
import dev.asof.engine.Loader;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import dev.asof.event.DataType;
import dev.asof.event.Kind;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** A batch's keys on the server, each with its number and the time of its earliest event. */
final class StagedKeys {
  private final Dialect dialect;
  private final List<Column> key;
  private final List<KeyWork> works;
  private final Loader.Staged staged;

  private StagedKeys(Session session, Layout layout, List<KeyWork> works) throws SQLException {
    this.works = works;
    dialect = session.dialect();
    key = layout.key();
    List<ColumnType> types = new ArrayList<>(key.stream().map(Column::type).toList());
    types.add(dialect.integer());
    types.add(layout.bookkeeping().required(Role.VALID_TO).type());
    types.add(dialect.typeFor(DataType.of(Kind.INT64)));
    Validity validity = layout.bookkeeping().validity();
    List<@Nullable Object[]> rows = new ArrayList<>();
    for (KeyWork work : works) {
      @Nullable Object[] row = new Object[types.size()];
      for (int i = 0; i < key.size(); i++) {
        row[i] = work.key.get(i);
      }
      Instant tick = validity.tick(work.earliest());
      row[key.size()] = rows.size();
      row[key.size() + 1] = validity.storedTo(tick);
      row[key.size() + 2] = MarkTable.ticks(validity.earliestMarkFor(tick));
      rows.add(row);
    }
    staged = session.engine().loader(session).stage(types, rows);
  }

  /** Keys that the table's collation equates, such as 'k' and 'K', are merged into one. */
  static StagedKeys stage(Session session, Layout layout, List<KeyWork> works) throws SQLException {
    StagedKeys keys = new StagedKeys(session, layout, works);
    boolean comparedLoosely =
        layout.key().stream()
            .map(Column::type)
            .anyMatch(
                type ->
                    type.kind().isText()
                        || type.kind() == Kind.ZONED
                        || (type.kind() == Kind.DECIMAL && type.data().isUnbounded()));
    if (!comparedLoosely || works.size() == 1) {
      return keys;
    }
    session.forEach(
        Sql.format(
            "SELECT x.own, x.first_equal FROM (SELECT %s AS own, MIN(%s) OVER (PARTITION BY %s)"
                + " AS first_equal FROM %s) x WHERE x.own <> x.first_equal",
            keys.number(),
            keys.number(),
            String.join(", ", keys.staged.values().subList(0, layout.key().size())),
            keys.from()),
        row -> {
          KeyWork twin = works.get(row.getInt(1));
          works.get(row.getInt(2)).events.addAll(twin.events);
          twin.events.clear();
        });
    return works.removeIf(work -> work.events.isEmpty())
        ? new StagedKeys(session, layout, works)
        : keys;
  }

  KeyWork get(int number) {
    return works.get(number);
  }

  Sql from() {
    return staged.from();
  }

  /** The join condition with a table aliased {@code d}. */
  String match() {
    StringJoiner match = new StringJoiner(" AND ");
    for (int i = 0; i < key.size(); i++) {
      match.add("d." + dialect.quote(key.get(i).name()) + " = " + staged.values().get(i));
    }
    return match.toString();
  }

  String number() {
    return staged.values().get(key.size());
  }

  /** The stored end of a row that lasts just until the key's earliest event. */
  String earliestEnd() {
    return staged.values().get(key.size() + 1);
  }

  String earliestTicks() {
    return staged.values().get(key.size() + 2);
  }
}
