package dev.asof.sink.history;

import java.util.List;

/**
 * What the rows do not show of an event, kept so that a late event can be put in its place. Marks
 * are only ever added.
 *
 * @param unavailable the columns whose values the event did not send
 */
public record Mark(Stamp stamp, Kind kind, List<Integer> unavailable) {
  /** What the event did. The letter is stored. */
  public enum Kind {
    /** Started a row, whose validity does not give its exact stamp. */
    VERSION("V"),
    /** Changed no tracked value. */
    SAME("S"),
    DELETE("D"),
    /** Started a row that is shown from the start of time. */
    FIRST("F");

    private final String letter;

    Kind(String letter) {
      this.letter = letter;
    }

    public String letter() {
      return letter;
    }

    public static Kind of(String letter) {
      for (Kind kind : values()) {
        if (kind.letter.equals(letter)) {
          return kind;
        }
      }
      throw new IllegalArgumentException("Unknown mark " + letter);
    }
  }

  boolean isUpsert() {
    return kind == Kind.VERSION || kind == Kind.SAME;
  }

  boolean isDelete() {
    return kind == Kind.DELETE;
  }

  /** Of two marks in one tick, whether this one speaks for it. */
  boolean beats(Mark other) {
    int order = stamp.compareTo(other.stamp);
    if (order != 0 || isDelete() != other.isDelete()) {
      return order != 0 ? order > 0 : other.isDelete();
    }
    return unavailable.size() != other.unavailable.size()
        ? unavailable.size() < other.unavailable.size()
        : kind == Kind.SAME && other.kind == Kind.VERSION;
  }
}
