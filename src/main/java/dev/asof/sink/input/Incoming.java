package dev.asof.sink.input;

import dev.asof.event.ChangeType;
import dev.asof.sink.history.Event;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;

/** A decoded record. Each of its events has one value for each field of its shape. */
public record Incoming(SinkRecord record, Shape shape, ChangeType type, List<Event> events) {
  /** Leaves out the record, whose own text holds its values. */
  @Override
  public String toString() {
    return type.label();
  }
}
