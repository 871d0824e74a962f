package dev.asof.sink.input;

/** The kinds of table that the sink keeps. */
public enum HistoryMode {
  TYPE2,
  BITEMPORAL,
  AUDIT
}
