package dev.asof.sink.progress;

import dev.asof.event.Fields;
import dev.asof.event.Link;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** The numbering in the headers of one of AsOf's own events. */
public record Receipt(Link.Serial serial, @Nullable Link follows) {
  /** Null for a record from any other feed. */
  public static @Nullable Receipt of(SinkRecord record) {
    return link(record, Link.SERIAL_HEADER) instanceof Link.Serial serial
        ? new Receipt(serial, serial.number() == 1 ? link(record, Link.FOLLOWS_HEADER) : null)
        : null;
  }

  private static @Nullable Link link(SinkRecord record, String name) {
    String text = Fields.header(record, name);
    try {
      return text == null ? null : Link.parse(text);
    } catch (IllegalArgumentException e) {
      throw new DataException("Header " + name + " is not as AsOf writes it.");
    }
  }
}
