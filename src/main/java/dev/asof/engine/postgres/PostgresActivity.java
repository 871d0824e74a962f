package dev.asof.engine.postgres;

import dev.asof.engine.Activity;
import dev.asof.engine.Activity.Transaction;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;

/** The open-transaction probe. */
final class PostgresActivity {
  private static final Sql CLOCK =
      Sql.of(
          """
          SELECT clock_timestamp(), pg_is_in_recovery(),
                 pg_has_role('pg_read_all_stats', 'USAGE')\
          """);

  /** A statement is active, under its own start time, a moment before its transaction shows. */
  private static final String SESSIONS =
      """
      SELECT concat(pid, '@', began), began, pid,
             format('pid %%s (user %%s, application "%%s")', pid, usename, application_name)
      FROM (SELECT *, COALESCE(xact_start, CASE WHEN state = 'active' THEN query_start END) began
            FROM pg_stat_activity) a
      WHERE datname = current_database() AND (began IS NOT NULL OR state = 'disabled')
        AND backend_type NOT IN ('autovacuum worker', 'walsender', 'parallel worker')
        AND (application_name, usename) IS DISTINCT FROM (%s, session_user)\
      """;

  private static final Sql PREPARED =
      Sql.of(
          """
          SELECT 'x' || transaction, NULL::timestamptz, 0,
                 format('prepared transaction %L (user %s)', gid, owner)
          FROM pg_prepared_xacts WHERE database = current_database()\
          """);

  private record Clock(Instant now, boolean replica, boolean sighted) {}

  private PostgresActivity() {}

  static Activity sample(Session session, String ownApplication) throws SQLException {
    Clock clock =
        session.one(
            CLOCK,
            row ->
                new Clock(
                    row.getObject(1, OffsetDateTime.class).toInstant(),
                    row.getBoolean(2),
                    row.getBoolean(3)));
    if (clock.replica) {
      return Activity.ofReplica(clock.now);
    }
    if (!clock.sighted) {
      return Activity.unpermitted(clock.now, grant(session));
    }
    // In this order, a transaction that is being prepared shows in at least one list.
    List<Transaction> open = new ArrayList<>();
    session.forEach(Sql.format(SESSIONS, Sql.parameter(ownApplication)), r -> open.add(read(r)));
    session.forEach(PREPARED, row -> open.add(read(row)));
    return new Activity(clock.now, open, null);
  }

  static String grant(Session session) throws SQLException {
    return "GRANT pg_read_all_stats TO " + session.quotedUser();
  }

  private static Transaction read(ResultSet row) throws SQLException {
    OffsetDateTime began = row.getObject(2, OffsetDateTime.class);
    return new Transaction(
        row.getString(1),
        began == null ? null : began.toInstant(),
        row.getLong(3),
        row.getString(4));
  }
}
