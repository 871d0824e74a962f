package dev.asof.sink.input;

import dev.asof.sink.history.Stamp;
import dev.asof.sink.history.Values;
import org.apache.kafka.connect.sink.SinkRecord;

/** A decoded event, with one value for each field of its shape. */
public record Incoming(
    SinkRecord record, Shape shape, Stamp stamp, boolean deleted, Values values) {

  /** Leaves out the record, whose own text holds its values. */
  @Override
  public String toString() {
    return "event at " + stamp.at();
  }
}
