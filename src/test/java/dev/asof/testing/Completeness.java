package dev.asof.testing;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;

/** Reads {@code asof_progress}. */
public final class Completeness {
  private Completeness() {}

  /** The instant up to which some tables of a schema are all complete; the least one if unknown. */
  public static Instant through(Client sql, String schema, int tables) {
    try {
      var row =
          sql.rows(
                  "SELECT COUNT(complete_through), MIN(complete_through) FROM "
                      + schema
                      + ".asof_progress")
              .get(0);
      return (Long) row.get(0) < tables
          ? Instant.MIN
          : ((LocalDateTime) row.get(1)).toInstant(ZoneOffset.UTC);
    } catch (IllegalStateException notCreatedYet) {
      return Instant.MIN;
    }
  }
}
