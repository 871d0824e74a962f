package dev.asof.engine.sqlserver;

import com.microsoft.sqlserver.jdbc.ISQLServerBulkData;
import com.microsoft.sqlserver.jdbc.SQLServerBulkCopy;
import com.microsoft.sqlserver.jdbc.SQLServerBulkCopyOptions;
import dev.asof.engine.Column;
import dev.asof.engine.ColumnType;
import dev.asof.engine.Loader;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import dev.asof.engine.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Bulk-copies into a temporary table. The INSERT from there fires triggers, checks constraints and
 * converts the types that bulk copy cannot send.
 */
final class SqlServerLoader implements Loader {
  private final Session session;

  SqlServerLoader(Session session) {
    this.session = session;
  }

  @Override
  public Staged stage(List<ColumnType> types, List<@Nullable Object[]> rows) throws SQLException {
    List<Transport> transports = types.stream().map(Transport::of).toList();
    List<String> definitions = new ArrayList<>();
    List<String> values = new ArrayList<>();
    for (int i = 0; i < types.size(); i++) {
      definitions.add("c" + i + " " + transports.get(i).declaration());
      values.add(SqlServerTypes.converted(types.get(i), "s.c" + i));
    }
    String table = session.engine().createTemporary(session, "asof_stage", definitions);
    SQLServerBulkCopyOptions options = new SQLServerBulkCopyOptions();
    options.setKeepNulls(true);
    options.setTableLock(true);
    options.setBulkCopyTimeout(session.timeoutSeconds());
    try (SQLServerBulkCopy copy = new SQLServerBulkCopy(session.connection())) {
      copy.setBulkCopyOptions(options);
      copy.setDestinationTableName(table);
      copy.writeToServer(new BulkRows(types, transports, rows));
    }
    return new Staged(Sql.of(table + " s"), values);
  }

  @Override
  public void expectIndexes() {
    // The optimizer has statistics on the staging table, and chooses for itself.
  }

  @Override
  public void insert(TableName table, List<Column> columns, List<@Nullable Object[]> rows)
      throws SQLException {
    Staged staged = stage(columns.stream().map(Column::type).toList(), rows);
    session.execute(
        Sql.format(
            "INSERT INTO %s (%s) SELECT %s FROM %s",
            session.dialect().quote(table),
            session.dialect().columnList(columns),
            String.join(", ", staged.values()),
            staged.from()));
  }

  @SuppressWarnings("serial") // The driver's interface is Serializable, but it never serializes.
  private static final class BulkRows implements ISQLServerBulkData {
    private final List<ColumnType> types;
    private final List<Transport> transports;
    private final List<@Nullable Object[]> rows;
    private int position = -1;

    BulkRows(List<ColumnType> types, List<Transport> transports, List<@Nullable Object[]> rows) {
      this.types = types;
      this.transports = transports;
      this.rows = rows;
    }

    @Override
    public Set<Integer> getColumnOrdinals() {
      return IntStream.rangeClosed(1, types.size())
          .boxed()
          .collect(Collectors.toCollection(TreeSet::new));
    }

    @Override
    public String getColumnName(int column) {
      return "c" + (column - 1);
    }

    @Override
    public int getColumnType(int column) {
      return transports.get(column - 1).jdbcType();
    }

    @Override
    public int getPrecision(int column) {
      return transports.get(column - 1).precision();
    }

    @Override
    public int getScale(int column) {
      return transports.get(column - 1).scale();
    }

    @Override
    public @Nullable Object[] getRowData() {
      @Nullable Object[] row = rows.get(position);
      @Nullable Object[] sent = new Object[types.size()];
      for (int i = 0; i < sent.length; i++) {
        Object value = row[i];
        sent[i] = value == null ? null : Transport.value(types.get(i).kind(), value);
      }
      return sent;
    }

    @Override
    public boolean next() {
      return ++position < rows.size();
    }
  }
}
