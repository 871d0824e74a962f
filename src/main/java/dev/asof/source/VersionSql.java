package dev.asof.source;

import dev.asof.engine.Column;
import dev.asof.engine.Dialect;
import dev.asof.engine.Sql;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/**
 * The SELECTs that find one table's versions in a window. Each comes as a list: the current table
 * first, then history. In that order no snapshot is needed, since a version that moves between the
 * two reads is seen twice rather than never. Every history predicate bounds the period's end, which
 * leads SQL Server's default history index.
 */
final class VersionSql {
  private final Dialect dialect;
  private final TemporalTable table;
  private final Window window;
  private final String from;
  private final String to;

  VersionSql(Dialect dialect, TemporalTable table, Window window) {
    this.dialect = dialect;
    this.table = table;
    this.window = window;
    from = column(table.from());
    to = column(table.to());
  }

  String column(Column column) {
    return "v." + dialect.quote(column.name());
  }

  String columns(List<Column> columns) {
    return columns.stream().map(this::column).collect(Collectors.joining(", "));
  }

  /** Selects from the versions that start or end inside the window. */
  List<Sql> changed(String selection) {
    if (!window.isIncremental()) {
      return select(selection, selection, startedInTime(), overlapping());
    }
    Sql start = bound(Objects.requireNonNull(window.from()));
    Sql until = bound(window.until());
    return select(
        selection,
        selection,
        Sql.format("%s >= %s AND %s", from, start, startedInTime()),
        Sql.format("%s AND (%s < %s OR %s >= %s)", overlapping(), to, until, from, start));
  }

  /**
   * Selects columns, start and end of the versions that touch the window.
   *
   * @param restriction a further condition on the alias {@code v}, or empty
   */
  List<Sql> touching(List<Column> columns, String restriction) {
    String values = columns(columns) + ", " + from + ", ";
    String and = restriction.isEmpty() ? "" : " AND " + restriction;
    return select(
        values + "CAST(NULL AS " + table.to().type().declaration() + ")",
        values + to,
        Sql.format("%s%s", startedInTime(), and),
        Sql.format("%s%s", overlapping(), and));
  }

  /** Selects rows of a declared pair that have no period, which no window would ever find. */
  List<Sql> undated() {
    List<Sql> selects = new ArrayList<>();
    if (table.from().is(Column.Trait.NULLABLE) || table.to().is(Column.Trait.NULLABLE)) {
      selects.addAll(
          select(
              "1",
              "1",
              Sql.of(from + " IS NULL"),
              Sql.format("%s IS NULL OR %s IS NULL", from, to)));
    }
    return selects;
  }

  private Sql startedInTime() {
    return Sql.format("%s < %s", from, bound(window.until()));
  }

  /** A zero-length version is an intermediate state inside a transaction. */
  private Sql overlapping() {
    Sql real = Sql.format("%s AND %s < %s", startedInTime(), from, to);
    Instant start = window.from();
    return start == null ? real : Sql.format("%s >= %s AND %s", to, bound(start), real);
  }

  private List<Sql> select(String current, String ended, Sql ifCurrent, Sql ifEnded) {
    return List.of(
        Sql.format(
            "SELECT %s FROM %s WHERE %s", current, table.currentRows(dialect, "v"), ifCurrent),
        Sql.format("SELECT %s FROM %s WHERE %s", ended, table.endedRows(dialect, "v"), ifEnded));
  }

  private Sql bound(Instant instant) {
    return table.bound(dialect, instant);
  }
}
