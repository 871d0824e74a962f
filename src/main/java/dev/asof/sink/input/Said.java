package dev.asof.sink.input;

import dev.asof.event.ChangeType;
import dev.asof.sink.history.Stamp;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * What one record says, before its values are read.
 *
 * @param row the row after the change or, for a delete or a preimage, before it; a struct or a map
 * @param before the row before an update, where the same record has it
 * @param mayFollow whether the record's key may have had a row until now
 */
record Said(
    SinkRecord record,
    FeedKind kind,
    Shape shape,
    Stamp stamp,
    ChangeType type,
    @Nullable Object row,
    @Nullable Object before,
    boolean mayFollow) {
  /** Leaves the values out, so that they cannot reach a log. */
  @Override
  public String toString() {
    return type.label();
  }
}
