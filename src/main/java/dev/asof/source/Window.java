package dev.asof.source;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A span of time to read: from {@code from} up to, but not including, {@code until}. A snapshot is
 * the empty span, and gives the rows that stand just before it.
 *
 * @param from null for the beginning
 */
record Window(@Nullable Instant from, Instant until) {
  static Window snapshotBefore(Instant until) {
    return new Window(until, until);
  }

  boolean isSnapshot() {
    return until.equals(from);
  }

  /** Whether it concerns only some keys, not all of them. */
  boolean isIncremental() {
    return from != null && !isSnapshot();
  }
}
