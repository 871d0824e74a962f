package dev.asof.sink.history;

import java.util.List;

/** What to write for one key. */
public record Plan(List<Row> inserts, List<Amendment> amendments, List<Mark> marks) {
  /** A stored row and what it must become. */
  public record Amendment(Row before, Row after) {
    public boolean changesOnlyTheEnd() {
      return before.endingAt(after.until()).equals(after);
    }
  }

  public boolean changesRows() {
    return !inserts.isEmpty() || !amendments.isEmpty();
  }
}
