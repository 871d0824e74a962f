package dev.asof.sink.input;

/** The forms in which changes arrive. */
enum FeedKind {
  ASOF,
  CHANGE_FEED,
  DEBEZIUM,
  FLAT;

  /** Whether an instant can have several changes of one key, and a value can be left unsent. */
  boolean isForeign() {
    return this == DEBEZIUM || this == FLAT;
  }
}
