package dev.asof.source;

import dev.asof.event.Link;
import java.time.Instant;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How far a feed has got: its source offset.
 *
 * @param from every change before this has been emitted; null at the beginning
 * @param snapshot whether the rows as of {@code from} are still to be emitted
 * @param place the last record, if it was inside a window
 * @param link stands for all events so far
 * @param lineage that of the tables which were read; null until one is
 * @param witness the latest change emitted
 */
record Position(
    @Nullable Instant from,
    boolean snapshot,
    @Nullable Place place,
    Link link,
    @Nullable String lineage,
    @Nullable Witness witness) {

  /**
   * A record's place in its window.
   *
   * @param key gives the text of each key column, by name; few records are ever asked
   * @param ordinal 1 for the second record of a change: a tombstone, or an update's postimage
   */
  record Place(Instant until, Supplier<Map<String, String>> key, Instant at, int ordinal) {}

  /**
   * A boundary that the tables must still show, unless they were restored to an earlier time.
   *
   * @param start whether a version is known to start there, rather than start or end
   */
  record Witness(Instant at, boolean start) {}

  static Position startingAt(@Nullable Instant asOf) {
    return new Position(asOf, asOf != null, null, Link.ORIGIN, null, null);
  }

  /** The position once a window has been read to its end. */
  Position completedBefore(Instant until) {
    return new Position(until, false, null, link, lineage, witness);
  }

  Position reading(String tables) {
    return new Position(from, snapshot, place, link, tables, witness);
  }

  Position after(Place record, Link events, @Nullable Witness latest) {
    return new Position(from, snapshot, record, events, lineage, latest);
  }
}
