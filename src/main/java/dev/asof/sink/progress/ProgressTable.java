package dev.asof.sink.progress;

import dev.asof.engine.Dialect;
import dev.asof.engine.Failure;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import dev.asof.engine.TableName;
import dev.asof.event.DataType;
import dev.asof.event.Kind;
import dev.asof.event.Names;
import dev.asof.event.Times;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** The {@code asof_progress} table beside a dimension. Its row is also that dimension's lock. */
public final class ProgressTable {
  public static final String NAME = "asof_progress";

  private static final int FORMAT = 1;
  private static final String GAPPED = "+";
  private static final String STATE =
      "format_version, table_id, created, least_rows, topic, key_columns, data_columns,"
          + " partitions, receipts, load_key, load_started";

  private final Session session;
  private final Dialect dialect;
  private final TableName name;
  private final String table;
  private final Sql ownRow;

  public ProgressTable(Session session, TableName dimension) {
    this.session = session;
    dialect = session.dialect();
    name = dimension.sibling(NAME);
    table = dialect.quote(name);
    ownRow = Sql.parameter(dimension.name());
  }

  public boolean exists() throws SQLException {
    return session.catalog().describe(name).isPresent();
  }

  /** Makes the table and the row where they are missing. Call outside a transaction. */
  public void ensure() throws SQLException {
    if (!exists()) {
      session.execute(definition());
    }
    try {
      session.execute(
          Sql.format(
              "INSERT INTO %s (table_name, format_version) SELECT %s, %s"
                  + " WHERE NOT EXISTS (SELECT 1 FROM %s WHERE table_name = %s)",
              table, ownRow, FORMAT, table, ownRow));
    } catch (SQLException e) {
      // Another task has just added it.
      if (session.engine().classify(e).cause() != Failure.Cause.BAD_DATA) {
        throw e;
      }
    }
  }

  private String definition() {
    String text = type(DataType.of(Kind.UTF16));
    return """
    CREATE TABLE %s (
      table_name %s NOT NULL PRIMARY KEY, complete_through %s NULL, updated_at %s NULL,
      topic %s NULL, format_version int NOT NULL, table_id %s NULL, created int NULL,
      least_rows int NULL, key_columns %s NULL, data_columns %s NULL, partitions %s NULL,
      receipts %s NULL, load_key bigint NULL, load_started bigint NULL)\
    """
        .formatted(
            table,
            dialect.keyTypeFor(DataType.sized(Kind.UTF16, 128)).definition(),
            dialect.timestamp().declaration(),
            dialect.timestamp().declaration(),
            type(DataType.sized(Kind.UTF16, 255)),
            type(DataType.sized(Kind.UTF16, 64)),
            text,
            text,
            text,
            type(DataType.of(Kind.BYTES)));
  }

  private String type(DataType data) {
    return dialect.typeFor(data).declaration();
  }

  /** Waits for any other writer of the dimension, and keeps them out until the transaction ends. */
  public Progress lock() throws SQLException {
    session.execute(
        Sql.format(
            "UPDATE %s SET updated_at = %s WHERE table_name = %s",
            table, instant(Instant.now()), ownRow));
    return read().orElseThrow(() -> new SQLException(name + " has lost a row", "08000"));
  }

  /** Keeps writers out until the transaction ends, and changes nothing. */
  public void hold() throws SQLException {
    session.execute(
        Sql.format("UPDATE %s SET updated_at = updated_at WHERE table_name = %s", table, ownRow));
  }

  /** The tables that a progress table knows, each with its topic. */
  public static Map<TableName, String> topics(Session session, TableName progress)
      throws SQLException {
    Map<TableName, String> topics = new LinkedHashMap<>();
    session.forEach(
        Sql.format(
            "SELECT table_name, topic FROM %s WHERE topic <> '' ORDER BY table_name",
            session.dialect().quote(progress)),
        row -> topics.put(progress.sibling(row.getString(1)), row.getString(2)));
    return topics;
  }

  /** What is stored, read without the lock; empty also where there is no such table yet. */
  public Optional<Progress> peek() throws SQLException {
    return exists() ? read() : Optional.empty();
  }

  private Optional<Progress> read() throws SQLException {
    Sql query = Sql.format("SELECT %s FROM %s WHERE table_name = %s", STATE, table, ownRow);
    return session.list(query, this::read).stream().findFirst();
  }

  private Progress read(ResultSet row) throws SQLException {
    if (row.getInt(1) != FORMAT) {
      throw new ConnectException(
          "%s has a row in format %d, which a later release of AsOf wrote. Upgrade the plugin."
              .formatted(name, row.getInt(1)));
    }
    Progress progress = new Progress();
    progress.tableId = Objects.requireNonNullElse(row.getString(2), "");
    progress.created = row.getInt(3) == 1;
    progress.leastRows = row.getInt(4);
    progress.topic = Objects.requireNonNullElse(row.getString(5), "");
    items(row.getString(6)).forEach(item -> progress.keyColumns.add(Names.column(item)));
    items(row.getString(7)).forEach(item -> progress.dataColumns.add(Names.column(item)));
    for (String item : items(row.getString(8))) {
      String[] sides = item.replace(GAPPED, "").split("=", 2);
      progress.partitions.put(
          Integer.valueOf(sides[0]),
          new Progress.Reach(Long.parseLong(sides[1]), item.endsWith(GAPPED)));
    }
    byte[] receipts = row.getBytes(9);
    if (receipts != null) {
      progress.receipts = Receipts.fromBytes(receipts);
    }
    long loadKey = row.getLong(10);
    if (!row.wasNull()) {
      progress.load = new Progress.Load(loadKey, Instant.ofEpochMilli(row.getLong(11)));
    }
    return progress;
  }

  public void save(Progress progress) throws SQLException {
    List<String> partitions = new ArrayList<>();
    progress.partitions.forEach(
        (number, reach) ->
            partitions.add(number + "=" + reach.next() + (reach.gapped() ? GAPPED : "")));
    Progress.Load load = progress.load;
    Instant through = progress.receipts.completeThrough();
    session.execute(
        Sql.format(
            """
            UPDATE %s SET complete_through = %s, table_id = %s, created = %s, least_rows = %s,
              topic = %s, key_columns = %s, data_columns = %s, partitions = %s, receipts = %s,
              load_key = %s, load_started = %s
            WHERE table_name = %s\
            """,
            table,
            through == null ? "NULL" : instant(through),
            Sql.parameter(progress.tableId),
            Sql.parameter(progress.created ? 1 : 0),
            Sql.parameter(progress.leastRows),
            Sql.parameter(progress.topic),
            names(progress.keyColumns),
            names(progress.dataColumns),
            Sql.parameter(String.join(",", partitions)),
            Sql.parameter(progress.receipts.toBytes()),
            load == null ? "NULL" : Sql.parameter(load.key()),
            load == null ? "NULL" : Sql.parameter(load.started().toEpochMilli()),
            ownRow));
  }

  private Sql instant(Instant instant) {
    Instant cut = Objects.requireNonNull(dialect.timestamp().grid()).cut(instant);
    return dialect.parameter(dialect.timestamp(), Times.utc(cut));
  }

  private static Sql names(List<String> columns) {
    return Sql.parameter(columns.stream().map(Names::field).collect(Collectors.joining(",")));
  }

  private static List<String> items(@Nullable String list) {
    return list == null || list.isEmpty() ? List.of() : Arrays.asList(list.split(",", -1));
  }
}
