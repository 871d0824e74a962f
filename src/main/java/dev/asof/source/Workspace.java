package dev.asof.source;

import dev.asof.engine.ColumnType;
import dev.asof.engine.Rows;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Intermediate results on the server, for one read. Where a statement sees one snapshot they are
 * parts of a single statement. Elsewhere each is a temporary table, filled one SELECT at a time and
 * in order; what is then streamed locks nothing.
 */
final class Workspace {
  private final Session session;
  private final List<Sql> definitions = new ArrayList<>();
  private final List<String> temporary = new ArrayList<>();

  Workspace(Session session) {
    this.session = session;
  }

  /** Gives the name of the rows of all the SELECTs. Their columns are c0, c1 and so on. */
  String define(String name, List<ColumnType> types, List<Sql> selects) throws SQLException {
    List<Integer> places = IntStream.range(0, types.size()).boxed().toList();
    if (session.engine().readsOneSnapshot()) {
      String columns = places.stream().map(i -> "c" + i).collect(Collectors.joining(", "));
      definitions.add(
          Sql.format("%s(%s) AS (%s)", name, columns, Sql.join(" UNION ALL ", selects)));
      return name;
    }
    List<String> columns =
        places.stream().map(i -> "c" + i + " " + types.get(i).definition()).toList();
    String table = session.engine().createTemporary(session, name, columns);
    temporary.add(table);
    for (Sql select : selects) {
      session.execute(Sql.format("INSERT INTO %s %s", table, select));
    }
    return table;
  }

  /** Streams a query over the defined names, and then frees them. */
  void stream(Sql query, int rowsAtOnce, Rows rows) throws SQLException {
    Sql whole =
        definitions.isEmpty()
            ? query
            : Sql.format("WITH %s %s", Sql.join(", ", definitions), query);
    session.engine().stream(session, whole, rowsAtOnce, rows);
    for (String table : temporary) {
      session.execute("DROP TABLE " + table);
    }
  }
}
