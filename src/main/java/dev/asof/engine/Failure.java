package dev.asof.engine;

/**
 * What a database error means for AsOf.
 *
 * @param message safe to log: it holds no row value and no password
 */
public record Failure(Cause cause, String message) {
  /** The classes of error that are handled differently. */
  public enum Cause {
    /** The server is down, unreachable, failing over, full or too slow. */
    OUTAGE,
    /** A deadlock, a lock timeout or a serialization conflict. */
    CONTENTION,
    /** A table or column changed under the statement, or another session created it first. */
    SCHEMA_CHANGE,
    /** The server refused a row. */
    BAD_DATA,
    LOGIN,
    PERMISSION,
    OTHER
  }

  public boolean isTransient() {
    return cause == Cause.OUTAGE || cause == Cause.CONTENTION || cause == Cause.SCHEMA_CHANGE;
  }
}
