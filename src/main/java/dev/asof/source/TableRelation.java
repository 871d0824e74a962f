package dev.asof.source;

import dev.asof.engine.Column;
import dev.asof.engine.ColumnType;
import dev.asof.engine.Dialect;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One temporal table. A window is sorted once on the server and streamed once. */
record TableRelation(TemporalTable table) implements Relation {
  @Override
  public List<Column> columns() {
    return table.columns();
  }

  @Override
  public List<Column> key() {
    return table.key();
  }

  @Override
  public List<TemporalTable> tables() {
    return List.of(table);
  }

  @Override
  public String lineage() {
    return table.pair().lineage();
  }

  @Override
  public Survey survey(Session session, Window window) throws SQLException {
    return Survey.beforeReading(session, new Survey.Target(table, window));
  }

  @Override
  public void read(
      Session session,
      Window window,
      @Nullable Map<String, String> firstKey,
      Survey survey,
      Consumer<Change> changes)
      throws SQLException {
    Dialect dialect = session.dialect();
    Workspace workspace = new Workspace(session);
    VersionSql sql = new VersionSql(dialect, table, window);
    ColumnType period = table.from().type();
    List<ColumnType> types = new ArrayList<>(columns().stream().map(Column::type).toList());
    types.addAll(List.of(period, period));
    // Every version of a changed key counts, not only changed versions: one that spans the whole
    // window decides whether an overlapping one is a create or an update, and its end a delete.
    String changedKeys = window.isIncremental() ? changedKeys(workspace, sql) : "";
    String versions =
        workspace.define("asof_versions", types, sql.touching(columns(), changedKeys));

    int count = columns().size();
    KeyOrder order = new KeyOrder(columns(), key());
    RowReader reader = new RowReader(columns());
    Sql query =
        Sql.format(
            "SELECT %s, w.c%s, w.c%s FROM %s w WHERE %s ORDER BY %s, w.c%s",
            reader.selection("w"),
            count,
            count + 1,
            versions,
            firstKey == null ? "1 = 1" : order.atOrAfter(dialect, "w", firstKey),
            order.terms(dialect, "w"),
            count);
    Timeline timeline = new Timeline(window, order.places(), changes);
    workspace.stream(
        query,
        survey.rowsAtOnce(columns()),
        row -> {
          @Nullable Object[] values = reader.read(row);
          Instant from = RowReader.instant(row, count + 1, period);
          Instant to = RowReader.instant(row, count + 2, period);
          timeline.add(new Version(values, from, to.isBefore(window.until()) ? to : Version.OPEN));
        });
    timeline.finishKey();
  }

  private String changedKeys(Workspace workspace, VersionSql sql) throws SQLException {
    List<ColumnType> types = key().stream().map(Column::type).toList();
    String keys = workspace.define("asof_keys", types, sql.changed(sql.columns(key())));
    StringJoiner match = new StringJoiner(" AND ");
    for (int i = 0; i < types.size(); i++) {
      match.add("k.c" + i + " = " + sql.column(key().get(i)));
    }
    return "EXISTS (SELECT 1 FROM " + keys + " k WHERE " + match + ")";
  }
}
