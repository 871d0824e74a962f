package dev.asof.engine.postgres;

import dev.asof.engine.Failure;
import dev.asof.engine.Failure.Cause;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

final class PostgresErrors {
  private static final Set<String> CONTENTION = Set.of("40001", "40P01", "55P03");
  private static final Set<String> SCHEMA_CHANGE =
      Set.of("42P01", "42703", "42P07", "42701", "42710");
  private static final Set<String> OUTAGE_CLASSES = Set.of("08", "53", "57", "58");
  private static final Set<String> DATA_CLASSES = Set.of("22", "23", "44", "P0");
  private static final String READ_ONLY = "25006";
  private static final String TOO_LARGE_FOR_INDEX = "54000";

  private PostgresErrors() {}

  static Failure classify(SQLException error) {
    String state = Objects.requireNonNullElse(error.getSQLState(), "XX000");
    ServerErrorMessage server =
        error instanceof PSQLException own ? own.getServerErrorMessage() : null;
    // A server's detail and context lines quote rows; its first line does so only for bad data.
    String text = String.valueOf(server == null ? error.getMessage() : server.getMessage());
    boolean inCatalog = server != null && "pg_catalog".equals(server.getSchema());
    Cause cause = inCatalog || text.startsWith("cached plan") ? Cause.SCHEMA_CHANGE : cause(state);
    if (cause == Cause.BAD_DATA) {
      text = "The server refused a value";
      if (server != null && server.getConstraint() != null) {
        text += " under constraint " + server.getConstraint();
      }
      if (server != null && server.getColumn() != null) {
        text += " in column " + server.getColumn();
      }
    }
    return new Failure(cause, text + " (SQLSTATE " + state + ").");
  }

  private static Cause cause(String state) {
    String group = state.substring(0, 2);
    if (CONTENTION.contains(state)) {
      return Cause.CONTENTION;
    } else if (SCHEMA_CHANGE.contains(state)) {
      return Cause.SCHEMA_CHANGE;
    } else if (group.equals("28") || state.equals("08004")) {
      return Cause.LOGIN;
    } else if (OUTAGE_CLASSES.contains(group) || state.equals(READ_ONLY)) {
      return Cause.OUTAGE;
    } else if (DATA_CLASSES.contains(group) || state.equals(TOO_LARGE_FOR_INDEX)) {
      return Cause.BAD_DATA;
    }
    return state.equals("42501") ? Cause.PERMISSION : Cause.OTHER;
  }
}
