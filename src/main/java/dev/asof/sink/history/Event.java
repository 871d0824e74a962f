package dev.asof.sink.history;

/** What a feed says of one key at one instant. A delete's values hold only the key. */
public record Event(Stamp stamp, boolean deleted, Values values) {}
