package dev.asof.engine;

import java.sql.SQLException;
import java.util.List;

/** Finds whether an index serves a look-up, and spells the one that would. */
public final class Indexes {
  private Indexes() {}

  /** Whether an index starts with these columns, in any order. */
  public static boolean serve(Session session, TableName table, List<Column> columns)
      throws SQLException {
    List<String> names = columns.stream().map(Column::name).toList();
    return session.catalog().indexes(table, false).stream()
        .anyMatch(
            index ->
                index.size() >= names.size() && names.containsAll(index.subList(0, names.size())));
  }

  /** The statement for an index whose name ends in the suffix. */
  public static String create(
      Dialect dialect, TableName table, String suffix, List<Column> columns) {
    return "CREATE INDEX %s ON %s (%s)"
        .formatted(
            dialect.quote(dialect.derivedName(table, suffix)),
            dialect.quote(table),
            dialect.columnList(columns));
  }
}
