package dev.asof.sink.table;

import dev.asof.engine.Column;
import dev.asof.engine.Dialect;
import dev.asof.engine.Session;
import dev.asof.engine.Table;
import dev.asof.engine.TableName;
import dev.asof.event.DataType;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A table of AsOf's beside a dimension. Its rows start with some of the dimension's columns, in
 * their types and collations, so that both agree on what is one key.
 */
final class SideTable {
  private final Session session;
  private final Dialect dialect;
  private final TableName dimension;
  private final String suffix;
  private final TableName name;
  private final List<Column> own = new ArrayList<>();

  /** Its index is on the key and the first of its own columns. */
  SideTable(
      Session session,
      TableName dimension,
      String suffix,
      List<Map.Entry<String, DataType>> ownColumns) {
    this.session = session;
    this.dimension = dimension;
    this.suffix = suffix;
    dialect = session.dialect();
    name = dimension.sibling(dialect.derivedName(dimension, suffix));
    ownColumns.forEach(
        column -> own.add(Column.of(column.getKey(), dialect.typeFor(column.getValue()))));
  }

  TableName name() {
    return name;
  }

  boolean exists() throws SQLException {
    return !session.catalog().tables(name).isEmpty();
  }

  /** These of the dimension's columns, then its own. */
  List<Column> columns(List<Column> shared) {
    List<Column> columns = new ArrayList<>(shared);
    columns.addAll(own);
    return columns;
  }

  /** Creates it, or adds and widens columns until it holds what the dimension's do. */
  void match(List<Column> key, List<Column> shared) throws SQLException {
    Table table = session.catalog().describe(name).orElse(null);
    if (table == null) {
      StringJoiner definitions = new StringJoiner(", ");
      columns(shared)
          .forEach(
              column ->
                  definitions.add(
                      dialect.quote(column.name()) + " " + column.type().definition() + " NULL"));
      session.execute("CREATE TABLE %s (%s)".formatted(dialect.quote(name), definitions));
      session.execute(
          "CREATE INDEX %s ON %s (%s)"
              .formatted(
                  dialect.quote(dialect.derivedName(dimension, suffix + "_key")),
                  dialect.quote(name),
                  dialect.columnList(columns(key).subList(0, key.size() + 1))));
      return;
    }
    for (Column column : shared) {
      Column twin = table.column(column.name()).orElse(null);
      if (twin == null) {
        session.execute(dialect.addColumn(name, column));
      } else if (!twin.type().data().holds(column.type().data())) {
        session.execute(dialect.alterColumn(name, twin, column.type()));
      }
    }
  }

  void insert(List<Column> shared, List<@Nullable Object[]> rows) throws SQLException {
    if (!rows.isEmpty()) {
      session.engine().loader(session).insert(name, columns(shared), rows);
    }
  }

  void drop() throws SQLException {
    session.execute("DROP TABLE IF EXISTS " + dialect.quote(name));
  }
}
