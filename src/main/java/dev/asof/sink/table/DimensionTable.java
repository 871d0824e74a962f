package dev.asof.sink.table;

import dev.asof.engine.Column;
import dev.asof.engine.Dialect;
import dev.asof.engine.Loader;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import dev.asof.event.Times;
import dev.asof.sink.history.Event;
import dev.asof.sink.history.Plan;
import dev.asof.sink.history.Planner;
import dev.asof.sink.history.Row;
import dev.asof.sink.history.Rules;
import dev.asof.sink.history.Values;
import dev.asof.sink.table.Bookkeeping.Entry;
import dev.asof.sink.table.Bookkeeping.Written;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Applies a batch to a dimension in a fixed number of statements: load, plan, update, insert. */
final class DimensionTable {
  private final Session session;
  private final Dialect dialect;
  private final Layout layout;
  private final Bookkeeping bookkeeping;
  private final MarkTable marks;
  private final @Nullable Column surrogate;

  DimensionTable(Session session, Layout layout, MarkTable marks) {
    this.session = session;
    this.layout = layout;
    this.marks = marks;
    dialect = session.dialect();
    bookkeeping = layout.bookkeeping();
    surrogate = layout.surrogate();
  }

  /** Gives the number of rows inserted. */
  int apply(List<Event> events) throws SQLException {
    Rules rules = layout.rules();
    List<KeyWork> works = KeyWork.group(events, layout.key().size());
    StagedKeys keys = StagedKeys.stage(session, layout, works);
    loadRows(keys, rules.needsWholeHistory());
    marks.load(layout, keys, rules.needsWholeHistory());

    List<Row> inserts = new ArrayList<>();
    List<Plan.Amendment> ends = new ArrayList<>();
    List<Plan.Amendment> rewrites = new ArrayList<>();
    List<@Nullable Object[]> newMarks = new ArrayList<>();
    for (KeyWork work : works) {
      Plan plan = Planner.plan(rules, work.rows, work.marks, work.events);
      inserts.addAll(plan.inserts());
      plan.amendments().forEach(one -> (one.changesOnlyTheEnd() ? ends : rewrites).add(one));
      plan.marks().forEach(mark -> newMarks.add(marks.row(layout, work, mark)));
    }
    // Rows are closed before others open, for the sake of a unique index on the current row.
    ends.stream().filter(one -> one.after().isOpen()).forEach(rewrites::add);
    ends.removeIf(one -> one.after().isOpen());
    update(ends, List.of(), bookkeeping.entries(Written.ALWAYS));
    update(rewrites, layout.data(), bookkeeping.entries(Written.ON_REWRITE));
    insert(inserts);
    marks.insert(layout.key(), newMarks);
    return inserts.size();
  }

  private void loadRows(StagedKeys keys, boolean wholeHistory) throws SQLException {
    Column to = bookkeeping.required(Role.VALID_TO);
    List<Column> columns = new ArrayList<>(layout.data());
    columns.add(bookkeeping.required(Role.VALID_FROM));
    columns.add(to);
    Column deleted = bookkeeping.column(Role.DELETED_FLAG);
    Column version = bookkeeping.column(Role.VERSION);
    for (Column optional : new Column[] {surrogate, deleted, version}) {
      if (optional != null) {
        columns.add(optional);
      }
    }
    Object deletedFlag = deleted == null ? null : bookkeeping.flag(deleted, true);
    String recent = name(to) + " >= " + keys.earliestEnd();
    if (to.is(Column.Trait.NULLABLE)) {
      recent = "(" + recent + " OR " + name(to) + " IS NULL)";
    }
    session.forEach(
        Sql.format(
            "SELECT %s, %s FROM %s JOIN %s d ON %s%s",
            keys.number(),
            columns.stream().map(c -> c.type().select(name(c))).collect(Collectors.joining(", ")),
            keys.from(),
            dialect.quote(layout.table().name()),
            keys.match(),
            wholeHistory ? "" : " AND " + recent),
        result -> {
          KeyWork work = keys.get(result.getInt(1));
          int size = layout.data().size();
          Values values = new Values(read(result, columns, 0, size));
          @Nullable Object[] own = read(result, columns, size, columns.size());
          int next = 2;
          Object id = surrogate == null ? null : own[next++];
          boolean marker = deleted != null && Objects.equals(own[next++], deletedFlag);
          int number = version != null && own[next] instanceof Number n ? n.intValue() : 0;
          Instant from = own[0] == null ? Times.FIRST : Times.instantOf(own[0]);
          Instant until = bookkeeping.validity().until(own[1]);
          work.rows.add(new Row(id, from, until, values, marker, number));
        });
  }

  private static @Nullable Object[] read(ResultSet result, List<Column> columns, int from, int to)
      throws SQLException {
    @Nullable Object[] values = new Object[to - from];
    for (int i = from; i < to; i++) {
      values[i - from] = columns.get(i).type().read(result, i + 2);
    }
    return values;
  }

  private void update(List<Plan.Amendment> amendments, List<Column> data, List<Entry> entries)
      throws SQLException {
    if (amendments.isEmpty()) {
      return;
    }
    List<Column> columns = columns(data, entries);
    int assigned = columns.size();
    List<Column> key = layout.key();
    if (surrogate != null) {
      columns.add(surrogate);
    } else {
      columns.addAll(key);
      columns.add(bookkeeping.required(Role.VALID_FROM));
    }
    List<@Nullable Object[]> rows = new ArrayList<>();
    for (Plan.Amendment amendment : amendments) {
      @Nullable Object[] row = values(amendment.after(), data.size(), entries, columns.size());
      Row before = amendment.before();
      for (int i = 0; surrogate == null && i < key.size(); i++) {
        row[assigned + i] = before.values().get(i);
      }
      row[row.length - 1] =
          surrogate != null ? before.id() : bookkeeping.validity().storedFrom(before);
      rows.add(row);
    }
    Loader.Staged staged = loader().stage(columns.stream().map(Column::type).toList(), rows);
    StringJoiner assignments = new StringJoiner(", ");
    StringJoiner match = new StringJoiner(" AND ");
    for (int i = 0; i < columns.size(); i++) {
      String equation = dialect.quote(columns.get(i).name()) + " = " + staged.values().get(i);
      if (i < assigned) {
        assignments.add(equation);
      } else {
        match.add("d." + equation);
      }
    }
    session.execute(
        dialect.updateFrom(
            layout.table().name(),
            Sql.of(assignments.toString()),
            staged.from(),
            match.toString()));
  }

  private void insert(List<Row> inserts) throws SQLException {
    if (inserts.isEmpty()) {
      return;
    }
    List<Entry> entries = bookkeeping.entries(Written.ON_INSERT);
    List<Column> columns = columns(layout.data(), entries);
    List<@Nullable Object[]> rows = new ArrayList<>(inserts.size());
    inserts.forEach(row -> rows.add(values(row, layout.data().size(), entries, columns.size())));
    loader().insert(layout.table().name(), columns, rows);
  }

  private static List<Column> columns(List<Column> data, List<Entry> entries) {
    List<Column> columns = new ArrayList<>(data);
    entries.forEach(entry -> columns.add(entry.column()));
    return columns;
  }

  private static @Nullable Object[] values(Row row, int dataSize, List<Entry> entries, int width) {
    @Nullable Object[] values = new Object[width];
    for (int i = 0; i < dataSize; i++) {
      values[i] = row.values().get(i);
    }
    for (int i = 0; i < entries.size(); i++) {
      values[dataSize + i] = entries.get(i).value().apply(row);
    }
    return values;
  }

  private String name(Column column) {
    return "d." + dialect.quote(column.name());
  }

  private Loader loader() {
    return session.engine().loader(session);
  }
}
