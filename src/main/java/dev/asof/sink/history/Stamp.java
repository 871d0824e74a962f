package dev.asof.sink.history;

import java.time.Instant;

/**
 * An event's place in its key's history.
 *
 * @param position orders the events of one instant; empty in a feed that has only one
 */
public record Stamp(Instant at, String position) implements Comparable<Stamp> {
  public static Stamp of(Instant at) {
    return new Stamp(at, "");
  }

  @Override
  public int compareTo(Stamp other) {
    int byTime = at.compareTo(other.at);
    return byTime != 0 ? byTime : position.compareTo(other.position);
  }
}
