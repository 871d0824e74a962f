package dev.asof.source;

import dev.asof.event.Link;
import dev.asof.event.Times;
import dev.asof.source.Position.Place;
import dev.asof.source.Position.Witness;
import java.time.Instant;
import java.util.AbstractMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Positions as the flat maps that Connect stores and operators edit. Format version 1. */
final class Offsets {
  private static final long CURRENT_VERSION = 1;
  private static final String VERSION = "version";
  private static final String FROM = "from";
  private static final String AS_OF = "as_of";
  private static final String UNTIL = "until";
  private static final String KEY = "key.";
  private static final String AT = "at";
  private static final String ORDINAL = "ordinal";
  private static final String SERIAL = "serial";
  private static final String LINEAGE = "lineage";
  private static final String LAST_START = "last_start";
  private static final String LAST_END = "last_end";
  private static final Set<String> FIELDS =
      Set.of(VERSION, FROM, AS_OF, UNTIL, AT, ORDINAL, SERIAL, LINEAGE, LAST_START, LAST_END);

  private Offsets() {}

  /** Every record has an offset but few are stored, so the entries are made on demand. */
  static Map<String, Object> write(Position position) {
    return new AbstractMap<>() {
      @Override
      public Set<Entry<String, Object>> entrySet() {
        return entries(position).entrySet();
      }
    };
  }

  private static Map<String, Object> entries(Position position) {
    Map<String, Object> offset = new LinkedHashMap<>();
    offset.put(VERSION, CURRENT_VERSION);
    if (position.from() != null) {
      offset.put(position.snapshot() ? AS_OF : FROM, Times.format(position.from()));
    }
    Place place = position.place();
    if (place != null) {
      offset.put(UNTIL, Times.format(place.until()));
      place.key().get().forEach((column, text) -> offset.put(KEY + column, text));
      offset.put(AT, Times.format(place.at()));
      offset.put(ORDINAL, (long) place.ordinal());
    }
    offset.put(SERIAL, position.link().toString());
    if (position.lineage() != null) {
      offset.put(LINEAGE, position.lineage());
    }
    Witness witness = position.witness();
    if (witness != null) {
      offset.put(witness.start() ? LAST_START : LAST_END, Times.format(witness.at()));
    }
    return offset;
  }

  /** Throws {@code IllegalArgumentException}, saying what is wrong, for anything but an offset. */
  static Position read(Map<String, ?> offset) {
    Object version = offset.get(VERSION);
    if (version != null && !version.toString().equals(Long.toString(CURRENT_VERSION))) {
      throw new IllegalArgumentException(
          "Its version is "
              + version
              + ", and this release reads version "
              + CURRENT_VERSION
              + ".");
    }
    Map<String, String> key = new TreeMap<>();
    offset.forEach(
        (field, value) -> {
          if (field.startsWith(KEY)) {
            key.put(field.substring(KEY.length()), String.valueOf(value));
          } else if (!FIELDS.contains(field)) {
            throw new IllegalArgumentException("'" + field + "' is not one of its fields.");
          }
        });
    Instant from = instant(offset, FROM);
    Instant asOf = instant(offset, AS_OF);
    Place place = place(offset, key, from != null ? from : asOf);
    if ((from != null && asOf != null) || (from == null && asOf == null && version == null)) {
      throw new IllegalArgumentException("It needs one of 'from' and 'as_of'.");
    }
    Object serial = offset.get(SERIAL);
    Link unnumbered = from == null ? Link.ORIGIN : new Link.Since(from);
    Object lineage = offset.get(LINEAGE);
    Instant start = instant(offset, LAST_START);
    Instant latest = start != null ? start : instant(offset, LAST_END);
    return new Position(
        from != null ? from : asOf,
        asOf != null,
        place,
        serial == null ? unnumbered : Link.parse(serial.toString()),
        lineage == null ? null : lineage.toString(),
        latest == null ? null : new Witness(latest, start != null));
  }

  private static @Nullable Place place(
      Map<String, ?> offset, Map<String, String> key, @Nullable Instant from) {
    Instant until = instant(offset, UNTIL);
    Instant at = instant(offset, AT);
    Object ordinal = offset.get(ORDINAL);
    if (until == null && at == null && ordinal == null && key.isEmpty()) {
      return null;
    }
    if (until == null
        || at == null
        || key.isEmpty()
        || !String.valueOf(ordinal).matches("[01]")
        || !at.isBefore(until)
        || (from != null && !from.isBefore(until))) {
      throw new IllegalArgumentException(
          "'until', 'key.<column>', 'at' and 'ordinal' mark a place inside a window, and these do"
              + " not. Leave all four out.");
    }
    return new Place(until, () -> key, at, Integer.parseInt(String.valueOf(ordinal)));
  }

  private static @Nullable Instant instant(Map<String, ?> offset, String field) {
    Object value = offset.get(field);
    return value == null ? null : Times.parseInstant(value.toString());
  }
}
