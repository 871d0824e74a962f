package dev.asof.testing;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A connection for tests, which shares no code with the product. */
public final class Client implements AutoCloseable {
  private final Connection connection;
  private final Function<String, List<String>> translation;

  public Client(Login login, Function<String, List<String>> translation) {
    connection = login.connect();
    this.translation = translation;
  }

  public Connection connection() {
    return connection;
  }

  public Client execute(String... statements) {
    for (String sql : Stream.of(statements).flatMap(s -> translation.apply(s).stream()).toList()) {
      try (Statement statement = connection.createStatement()) {
        statement.setEscapeProcessing(false);
        boolean more = statement.execute(sql);
        while (more || statement.getUpdateCount() != -1) {
          more = statement.getMoreResults();
        }
      } catch (SQLException e) {
        throw new IllegalStateException(sql.substring(0, Math.min(300, sql.length())), e);
      }
    }
    return this;
  }

  /** Begins a transaction, which fixes its stamp, and touches no table. */
  public Client begin() {
    return execute("BEGIN TRANSACTION", "SELECT 1");
  }

  public void commit() {
    execute("COMMIT");
  }

  /** Times come as {@code java.time}, whole numbers as {@code Long} and binaries as hex. */
  public void forEach(String query, Consumer<List<Object>> rows) {
    try (Statement statement = connection.createStatement()) {
      statement.setFetchSize(10_000);
      List<String> translated = translation.apply(query);
      ResultSet result = statement.executeQuery(translated.get(translated.size() - 1));
      while (result.next()) {
        List<Object> row = new ArrayList<>();
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          row.add(value(result, i));
        }
        rows.accept(row);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(query, e);
    }
  }

  public List<List<Object>> rows(String query) {
    List<List<Object>> rows = new ArrayList<>();
    forEach(query, rows::add);
    return rows;
  }

  /** Each row as its values with a bar between them. */
  public List<String> lines(String query) {
    return rows(query).stream()
        .map(row -> row.stream().map(Objects::toString).collect(Collectors.joining("|")))
        .toList();
  }

  public Object value(String query) {
    return rows(query).get(0).get(0);
  }

  public long count(String from) {
    return (Long) value("SELECT COUNT(*) FROM " + from);
  }

  private static Object value(ResultSet result, int column) throws SQLException {
    String name = result.getMetaData().getColumnTypeName(column);
    if (name.equals("timestamptz") || name.equals("datetimeoffset")) {
      return result.getObject(column, OffsetDateTime.class);
    }
    Object value =
        switch (result.getMetaData().getColumnType(column)) {
          case Types.TIMESTAMP -> result.getObject(column, LocalDateTime.class);
          case Types.DATE -> result.getObject(column, LocalDate.class);
          case Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT -> result.getLong(column);
          case Types.TIME, Types.OTHER, Types.SQLXML, Types.ARRAY -> result.getString(column);
          default -> result.getObject(column);
        };
    if (result.wasNull()) {
      return null;
    }
    if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    }
    return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value;
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
