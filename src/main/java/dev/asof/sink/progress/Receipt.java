package dev.asof.sink.progress;

import dev.asof.event.Link;
import java.nio.charset.StandardCharsets;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.header.Header;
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
    Header header = record.headers().lastWithName(name);
    if (header == null) {
      return null;
    }
    try {
      return Link.parse(
          header.value() instanceof byte[] bytes
              ? new String(bytes, StandardCharsets.UTF_8)
              : String.valueOf(header.value()));
    } catch (IllegalArgumentException e) {
      throw new DataException("Header " + name + " is not as AsOf writes it.");
    }
  }
}
