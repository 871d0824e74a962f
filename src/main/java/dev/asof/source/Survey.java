package dev.asof.source;

import dev.asof.engine.Column;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * What a window holds, found without reading it.
 *
 * @param widest the bytes in the large values of its widest row, where the engine needs that
 */
record Survey(boolean changed, long widest) {
  private static final int TABLES_PER_STATEMENT = 50;
  private static final long BYTES_AT_ONCE = 8L << 20;
  private static final int BYTES_PER_COLUMN = 64;
  static final Survey NOTHING = new Survey(false, 0);

  /** A table and the window to survey. */
  record Target(TemporalTable table, Window window) {}

  /** Two statements for every fifty tables, so that idle tables cost little. */
  static List<Survey> of(Session session, List<Target> targets) throws SQLException {
    List<Survey> surveys = new ArrayList<>();
    for (int first = 0; first < targets.size(); first += TABLES_PER_STATEMENT) {
      List<Sql> current = new ArrayList<>();
      List<Sql> ended = new ArrayList<>();
      for (int i = first; i < Math.min(targets.size(), first + TABLES_PER_STATEMENT); i++) {
        Target target = targets.get(i);
        VersionSql sql = new VersionSql(session.dialect(), target.table, target.window);
        String size = size(session, target.table, sql);
        List<Sql> selects = sql.changed(i + ", MAX(" + (size.isEmpty() ? "0" : size) + ")");
        current.add(selects.get(0));
        ended.add(selects.get(1));
        surveys.add(NOTHING);
      }
      for (List<Sql> selects : List.of(current, ended)) {
        session.forEach(
            Sql.join(" UNION ALL ", selects),
            row -> {
              int index = row.getInt(1);
              long widest = row.getLong(2);
              if (!row.wasNull()) {
                surveys.set(index, surveys.get(index).and(new Survey(true, widest)));
              }
            });
      }
    }
    return surveys;
  }

  /** For a window that is read whatever it holds, only large values are worth a scan. */
  static Survey beforeReading(Session session, Target target) throws SQLException {
    VersionSql sql = new VersionSql(session.dialect(), target.table, target.window);
    return size(session, target.table, sql).isEmpty()
        ? new Survey(true, 0)
        : of(session, List.of(target)).get(0);
  }

  private static String size(Session session, TemporalTable table, VersionSql sql) {
    return table.columns().stream()
        .map(column -> session.dialect().sizeOf(column.type(), sql.column(column)))
        .filter(size -> !size.isEmpty())
        .collect(Collectors.joining(" + "));
  }

  Survey and(Survey other) {
    return new Survey(changed || other.changed, Math.max(widest, other.widest));
  }

  /** How many rows of these columns fit the read buffer. */
  int rowsAtOnce(List<Column> columns) {
    return (int) Math.max(1, BYTES_AT_ONCE / (widest + (columns.size() + 2L) * BYTES_PER_COLUMN));
  }
}
