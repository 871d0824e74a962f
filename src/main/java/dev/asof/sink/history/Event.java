package dev.asof.sink.history;

import java.time.Instant;

/**
 * What a feed says of one key at one instant. A delete's values hold only the key.
 *
 * @param origin tells apart the source rows that speak of one key; empty where there is one
 */
public record Event(Stamp stamp, Effect effect, Values values, String origin) {
  /** What it does to the earlier events of its origin, in the order that holds within a stamp. */
  public enum Effect {
    DELETES,
    /** Leaves them standing wherever it does not overlap them. */
    ADDS,
    REPLACES
  }

  public Event(Stamp stamp, boolean deleted, Values values) {
    this(stamp, deleted ? Effect.DELETES : Effect.REPLACES, values, "");
  }

  public boolean deleted() {
    return effect == Effect.DELETES;
  }

  public Event holding(Values others) {
    return new Event(stamp, effect, others, origin);
  }

  Event movedTo(Instant at) {
    return new Event(Stamp.of(at), effect, values, origin);
  }
}
