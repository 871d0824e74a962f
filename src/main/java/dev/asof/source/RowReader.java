package dev.asof.source;

import dev.asof.engine.Column;
import dev.asof.engine.ColumnType;
import dev.asof.event.Times;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Selects and reads the leading columns of a result, which a workspace names c0, c1 and so on. */
final class RowReader {
  private final List<Column> columns;
  private final ColumnType[] types;

  RowReader(List<Column> columns) {
    this.columns = columns;
    types = columns.stream().map(Column::type).toArray(ColumnType[]::new);
  }

  String selection(String alias) {
    return IntStream.range(0, types.length)
        .mapToObj(i -> types[i].select(alias + ".c" + i))
        .collect(Collectors.joining(", "));
  }

  @Nullable Object[] read(ResultSet row) throws SQLException {
    @Nullable Object[] values = new Object[types.length];
    for (int i = 0; i < values.length; i++) {
      try {
        values[i] = types[i].read(row, i + 1);
      } catch (SQLException e) {
        if (String.valueOf(e.getSQLState()).startsWith("22")) {
          throw new DataException(
              "A value of column " + columns.get(i).name() + " is NaN, infinite or out of range");
        }
        throw e;
      }
    }
    return values;
  }

  /** A period column's instant; {@link Version#OPEN} for NULL. */
  static Instant instant(ResultSet row, int index, ColumnType type) throws SQLException {
    Object value = type.read(row, index);
    return value == null ? Version.OPEN : Times.instantOf(value);
  }
}
