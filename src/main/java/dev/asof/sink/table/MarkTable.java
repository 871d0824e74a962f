package dev.asof.sink.table;

import dev.asof.engine.Column;
import dev.asof.engine.ColumnType;
import dev.asof.engine.Dialect;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import dev.asof.engine.TableName;
import dev.asof.event.DataType;
import dev.asof.event.Kind;
import dev.asof.event.Names;
import dev.asof.event.Times;
import dev.asof.sink.history.Mark;
import dev.asof.sink.history.Stamp;
import dev.asof.sink.input.Stamps;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The side table that holds a dimension's {@link Mark}s. It has keys and times, and no values. */
final class MarkTable {
  private static final long TICKS_PER_SECOND = 1_000_000_000 / Times.FINEST;

  private final Session session;
  private final Dialect dialect;
  private final TableName dimension;
  private final TableName name;
  private final List<Column> own;

  MarkTable(Session session, TableName dimension) {
    this.session = session;
    this.dimension = dimension;
    dialect = session.dialect();
    name = dimension.sibling(Ddl.derivedName(dialect, "asof_", dimension, "_marks"));
    own =
        List.of(
            column("asof_at", DataType.of(Kind.INT64)),
            column("asof_position", DataType.sized(Kind.UTF16, Stamps.LONGEST_POSITION)),
            column("asof_kind", DataType.sized(Kind.UTF16, 1)),
            column("asof_unavailable", DataType.sized(Kind.UTF16, 4_000)));
  }

  private Column column(String columnName, DataType type) {
    return Column.of(columnName, dialect.typeFor(type));
  }

  /** An instant in units of 100 ns since 1970, which every engine holds exactly. */
  static long ticks(Instant at) {
    return at.getEpochSecond() * TICKS_PER_SECOND + at.getNano() / Times.FINEST;
  }

  private static Instant instant(long ticks) {
    return Instant.ofEpochSecond(
        Math.floorDiv(ticks, TICKS_PER_SECOND),
        Math.floorMod(ticks, TICKS_PER_SECOND) * Times.FINEST);
  }

  boolean exists() throws SQLException {
    return session.catalog().describe(name).isPresent();
  }

  /**
   * The key columns have the dimension's types and collations, so both agree on what is one key.
   */
  void create(List<Column> key) throws SQLException {
    StringJoiner columns = new StringJoiner(", ");
    for (Column column : columns(key)) {
      columns.add(dialect.quote(column.name()) + " " + column.type().definition() + " NULL");
    }
    session.execute("CREATE TABLE %s (%s)".formatted(dialect.quote(name), columns));
    session.execute(
        "CREATE INDEX %s ON %s (%s, asof_at)"
            .formatted(
                dialect.quote(Ddl.derivedName(dialect, "asof_", dimension, "_marks_key")),
                dialect.quote(name),
                dialect.columnList(key)));
  }

  void drop() throws SQLException {
    session.execute("DROP TABLE IF EXISTS " + dialect.quote(name));
  }

  void widen(Column key, ColumnType type) throws SQLException {
    if (exists()) {
      session.execute(dialect.alterColumn(name, Column.of(key.name(), key.type()), type));
    }
  }

  /** A first row's mark stays, since it says where that row really starts. */
  void prune(Instant before) throws SQLException {
    session.execute(
        Sql.format(
            "DELETE FROM %s WHERE asof_at < %s AND asof_kind <> '%s'",
            dialect.quote(name), Sql.parameter(ticks(before)), Mark.Kind.FIRST.letter()));
  }

  void load(Layout layout, StagedKeys keys, boolean wholeHistory) throws SQLException {
    List<String> names = layout.data().stream().map(Column::name).toList();
    session.forEach(
        Sql.format(
            "SELECT %s, d.asof_at, d.asof_position, d.asof_kind, d.asof_unavailable"
                + " FROM %s JOIN %s d ON %s%s",
            keys.number(),
            keys.from(),
            dialect.quote(name),
            keys.match(),
            wholeHistory ? "" : " AND d.asof_at >= " + keys.earliestTicks()),
        row -> {
          KeyWork work = keys.get(row.getInt(1));
          Stamp stamp = new Stamp(instant(row.getLong(2)), row.getString(3));
          Mark.Kind kind = Mark.Kind.of(row.getString(4));
          String lacking = row.getString(5);
          List<Integer> unavailable = new ArrayList<>();
          for (String field : lacking == null ? new String[0] : lacking.split(",", -1)) {
            unavailable.add(names.indexOf(Names.column(field)));
          }
          unavailable.removeIf(column -> column < 0);
          work.marks.add(new Mark(stamp, kind, unavailable));
        });
  }

  @Nullable Object[] row(Layout layout, KeyWork work, Mark mark) {
    int size = layout.key().size();
    @Nullable Object[] row = new Object[size + own.size()];
    for (int i = 0; i < size; i++) {
      row[i] = work.key.get(i);
    }
    row[size] = ticks(mark.stamp().at());
    row[size + 1] = mark.stamp().position();
    row[size + 2] = mark.kind().letter();
    if (!mark.unavailable().isEmpty()) {
      StringJoiner names = new StringJoiner(",");
      mark.unavailable()
          .forEach(column -> names.add(Names.field(layout.data().get(column).name())));
      row[size + 3] = names.toString();
    }
    return row;
  }

  void insert(List<Column> key, List<@Nullable Object[]> rows) throws SQLException {
    if (!rows.isEmpty()) {
      session.engine().loader(session).insert(name, columns(key), rows);
    }
  }

  private List<Column> columns(List<Column> key) {
    List<Column> columns = new ArrayList<>(key);
    columns.addAll(own);
    return columns;
  }
}
