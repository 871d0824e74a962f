package dev.asof.source;

import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import dev.asof.engine.TableName;
import dev.asof.event.Times;
import dev.asof.source.Position.Witness;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.Period;
import java.time.ZoneOffset;
import java.util.Objects;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/** Stops a feed whose tables no longer hold what its position needs, rather than leave a hole. */
final class HistoryGuard {
  private static final String RESYNC =
      " To resync, stop the connector, delete this offset or set it to {\"as_of\": <instant>} over"
          + " REST, and resume (see \"Lost history\" in docs/replay.md).";

  /** How far inside a table's retention its first read starts, so that the read can finish. */
  private static final Duration RETENTION_SLACK = Duration.ofHours(1);

  private final Subject subject;

  HistoryGuard(Subject subject) {
    this.subject = subject;
  }

  static ConnectException unversioned(TableName table) {
    return new ConnectException(
        ("Table %s is no longer temporal: versioning is off, or it or its history table was dropped"
             + " or renamed. Changes since then are not recorded. Restore it, or add it to %s.")
                .formatted(table, SourceConfig.EXCLUDE)
            + RESYNC);
  }

  /** The instant before which the server may have deleted history; null if it deletes none. */
  static @Nullable Instant horizon(Relation relation, Instant clock) {
    return relation.tables().stream()
        .map(table -> table.pair().versioning().retention())
        .filter(Objects::nonNull)
        .map((Period kept) -> clock.atOffset(ZoneOffset.UTC).minus(kept).toInstant())
        .reduce(Times::max)
        .orElse(null);
  }

  /** Retention deletes in no fixed order, so what is left beyond it has holes. Null without any. */
  static @Nullable Instant firstSafeInstant(Relation relation, Instant clock) {
    Instant horizon = horizon(relation, clock);
    return horizon == null ? null : horizon.plus(RETENTION_SLACK);
  }

  void checkLineage(Relation relation, Position position) {
    String read = position.lineage();
    String now = relation.lineage();
    if (read == null || read.equals(now)) {
      return;
    }
    if (read.startsWith(ViewRelation.LINEAGE_PREFIX) && !now.startsWith(read.split(" ", 2)[0])) {
      throw lost(
          "Its SQL has been edited, so new events would not follow from those in its topic. Put the"
              + " old SQL back, or give the new one another name.");
    }
    throw lost(
        "A table or its history table has been replaced, so the changes since %s may be missing."
            .formatted(since(position)));
  }

  void checkTime(Relation relation, Position position, Instant clock) {
    Instant from = position.from();
    Position.Place place = position.place();
    Instant reached = place != null ? place.until() : (position.snapshot() ? null : from);
    if (reached != null && clock.isBefore(reached)) {
      throw lost(
          "The server's clock (%s) is behind the offset (%s), so new rows could be stamped in time that was already read."
              .formatted(clock, reached));
    }
    Instant horizon = horizon(relation, clock);
    if (horizon != null && (from == null || from.isBefore(horizon))) {
      throw lost(
          "Retention has passed the offset: the history between %s and %s may have been deleted."
              .formatted(since(position), horizon));
    }
  }

  /** A database that was restored to an earlier time lacks the last change that was emitted. */
  void checkWitness(Session session, Relation relation, Position position, Instant clock)
      throws SQLException {
    Witness witness = position.witness();
    if (witness == null) {
      return;
    }
    Instant horizon = horizon(relation, clock);
    if (!witness.start() && horizon != null && witness.at().isBefore(horizon)) {
      return;
    }
    boolean olderHistory = false;
    for (TemporalTable table : relation.tables()) {
      VersionSql sql =
          new VersionSql(session.dialect(), table, Window.snapshotBefore(witness.at()));
      for (Sql select : sql.bounded(witness.start())) {
        if (session.hasRows(select)) {
          return;
        }
      }
      olderHistory |= session.hasRows(sql.endedEarlier());
    }
    // An end may have been purged since it was read; then nothing older is left either.
    if (!witness.start() && !olderHistory) {
      return;
    }
    throw lost(
        "The change at %s was emitted but is no longer there: the database was restored to an earlier time, or its history was deleted."
            .formatted(witness.at()));
  }

  /** A window finds rows by their period, so one without would be passed over for ever. */
  void checkDated(Session session, Relation relation, Window window) throws SQLException {
    for (TemporalTable table : relation.tables()) {
      for (Sql select : new VersionSql(session.dialect(), table, window).undated()) {
        if (session.hasRows(select)) {
          throw new ConnectException(
              "Table %s or its history has rows with a NULL in %s or %s. Give them a period."
                  .formatted(table.name(), table.from().name(), table.to().name()));
        }
      }
    }
  }

  ConnectException lost(String what) {
    return new ConnectException("The feed of " + subject + " cannot continue. " + what + RESYNC);
  }

  private static Object since(Position position) {
    return Objects.requireNonNullElse(position.from(), "the beginning");
  }
}
