package dev.asof.sink.table;

import dev.asof.engine.Column;
import dev.asof.engine.Dialect;
import dev.asof.engine.KeyText;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import dev.asof.engine.Table;
import dev.asof.engine.TableName;
import dev.asof.event.ChangeFeed;
import dev.asof.sink.input.Loose;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Erases some columns of one key from a table and its side tables, for good. */
public final class Erasure {
  private final Dimension dimension;
  private final Session session;
  private final Layout layout;
  private final List<Object> key;
  private final List<Column> columns = new ArrayList<>();
  private final List<String> matched = new ArrayList<>();

  /**
   * Checks the request, and changes nothing yet.
   *
   * @param names of columns, or of the fields that fill them; those that the table lacks are passed
   *     over
   */
  public Erasure(Dimension dimension, String keyText, List<String> names) throws SQLException {
    this.dimension = dimension;
    session = dimension.session;
    layout = dimension.layout(List.of());
    if (layout.key().isEmpty()) {
      throw new ConnectException(
          "The sink has not written " + dimension.name + " yet, so its key is not known.");
    }
    key = KeyText.parse(keyText, layout.key());
    for (String name : names) {
      List<String> spellings = new ArrayList<>(dimension.settings.mapped(name));
      spellings.add(name);
      for (String spelling : spellings) {
        Loose.matches(layout.table().columns(), Column::name, spelling)
            .forEach(column -> add(name, column));
      }
    }
  }

  private void add(String name, Column column) {
    if (layout.key().contains(column)
        || column.equals(layout.surrogate())
        || layout.bookkeeping().fills(column)
        || layout.holdsSpan(column)
        || ChangeFeed.FIELDS.contains(column.name())
        || column.is(Column.Trait.GENERATED)) {
      throw new IllegalArgumentException(
          "Column %s of %s identifies or dates its rows, or the server fills it, so it cannot be erased."
              .formatted(column.name(), dimension.name));
    }
    matched.add(name);
    if (!columns.contains(column)) {
      columns.add(column);
    }
  }

  public TableName table() {
    return dimension.name;
  }

  /** Those of the names that the table has. */
  public List<String> matched() {
    return matched;
  }

  public List<String> columns() {
    return columns.stream().map(Column::name).toList();
  }

  /** The number of rows that the key has. */
  public long rows() throws SQLException {
    return session.one(
        Sql.format(
            "SELECT COUNT(*) FROM %s WHERE %s", session.dialect().quote(dimension.name), match()),
        row -> row.getLong(1));
  }

  /** Does it in one transaction, during which the sink waits. */
  public long run() throws SQLException {
    return session.inTransaction(
        () -> {
          dimension.progressTable.hold();
          remember();
          blank(dimension.name);
          SideTable statements = new StatementTable(session, dimension.name).table();
          if (statements.exists()) {
            blank(statements.name());
          }
          return rows();
        });
  }

  private void remember() throws SQLException {
    SideTable forgotten = new ForgottenTable(session, dimension.name).table();
    forgotten.match(layout.key(), layout.key());
    List<String> known =
        session.list(
            Sql.format(
                "SELECT asof_column FROM %s WHERE %s",
                session.dialect().quote(forgotten.name()), match()),
            row -> row.getString(1));
    List<@Nullable Object[]> rows = new ArrayList<>();
    for (String column : columns()) {
      if (!known.contains(column)) {
        rows.add(Stream.concat(key.stream(), Stream.of(column)).toArray());
      }
    }
    forgotten.insert(layout.key(), rows);
  }

  private void blank(TableName name) throws SQLException {
    Dialect dialect = session.dialect();
    Table table = session.catalog().describe(name).orElseThrow();
    List<Sql> assignments = new ArrayList<>();
    for (Column column : columns) {
      Object blank = ForgottenTable.blank(column);
      if (table.column(column.name()).isPresent()) {
        assignments.add(
            Sql.format(
                "%s = %s",
                dialect.quote(column.name()),
                blank == null ? "NULL" : dialect.parameter(column.type(), blank)));
      }
    }
    // A withdrawal holds only its key.
    String stated = name.equals(dimension.name) ? "" : " AND asof_kind <> 'D'";
    if (!assignments.isEmpty()) {
      session.execute(
          Sql.format(
              "UPDATE %s SET %s WHERE %s%s",
              dialect.quote(name), Sql.join(", ", assignments), match(), stated));
    }
  }

  private Sql match() {
    return KeyText.match(session.dialect(), "", layout.key(), key);
  }
}
