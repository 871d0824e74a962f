package dev.asof.sink.input;

import dev.asof.engine.TimeGrid;
import dev.asof.event.Envelope;
import dev.asof.event.Fields;
import dev.asof.event.Times;
import dev.asof.sink.history.Stamp;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Finds when an event happened, and what orders it among others of the same instant. */
public final class Stamps {
  public static final int LONGEST_POSITION = 200;

  /** The log positions of Debezium's PostgreSQL, SQL Server and MySQL connectors. */
  private static final List<List<String>> LOG_POSITIONS =
      List.of(
          List.of("lsn"),
          List.of("commit_lsn", "change_lsn", "event_serial_no"),
          List.of("file", "pos", "row"));

  /** Below this, a count of milliseconds falls before 1973 and is more likely one of seconds. */
  private static final long LEAST_MILLIS = 100_000_000_000L;

  private Stamps() {}

  static Stamp ofAsOf(Object source) {
    return Stamp.of(instant(Fields.text(source, Envelope.VALID_FROM), "source.valid_from"));
  }

  static Stamp ofDebezium(SinkRecord record, Object source) {
    Instant at;
    if (Fields.get(source, "ts_ns") instanceof Number nanos && nanos.longValue() != 0) {
      at = Instant.EPOCH.plusNanos(nanos.longValue());
    } else if (Fields.get(source, "ts_us") instanceof Number micros && micros.longValue() != 0) {
      at = Instant.EPOCH.plus(micros.longValue(), ChronoUnit.MICROS);
    } else if (Fields.get(source, Envelope.MILLIS) instanceof Number own && own.longValue() != 0) {
      at = Instant.ofEpochMilli(own.longValue());
    } else if (Fields.get(record.value(), Envelope.MILLIS) instanceof Number processed) {
      // Some snapshots give their rows no time of their own.
      at = Instant.ofEpochMilli(processed.longValue());
    } else {
      throw new DataException("The envelope has no source.ts_ms.");
    }
    for (List<String> parts : LOG_POSITIONS) {
      if (Fields.get(source, parts.get(0)) != null) {
        StringBuilder position = new StringBuilder();
        parts.forEach(part -> position.append(sortable(Fields.get(source, part))).append('/'));
        if (position.length() <= LONGEST_POSITION) {
          return new Stamp(checked(at, "source.ts_ms"), position.toString());
        }
      }
    }
    return ofFlat(record, checked(at, "source.ts_ms"));
  }

  /** A key's records share a partition, so their offsets are in its order. */
  static Stamp ofFlat(SinkRecord record, Instant at) {
    return new Stamp(at, sortable(record.originalKafkaOffset()));
  }

  static Instant instant(@Nullable Object value, String field) {
    try {
      if (value instanceof String text) {
        return checked(Times.parse(text.strip()).toInstant(), field);
      }
    } catch (DateTimeException e) {
      throw new DataException("Field " + field + " is not an ISO 8601 date or time.");
    }
    if (value instanceof LocalDate
        || value instanceof LocalDateTime
        || value instanceof OffsetDateTime) {
      return checked(Times.instantOf(value), field);
    }
    if (value instanceof Long millis && millis >= LEAST_MILLIS) {
      return checked(Instant.ofEpochMilli(millis), field);
    }
    throw new DataException(
        "Field %s is missing or is not a time. For a number that is not epoch milliseconds, give its unit in %s."
            .formatted(field, InputSettings.FIELD_TYPES));
  }

  private static Instant checked(Instant at, String field) {
    if (at.isBefore(Times.FIRST) || at.isAfter(Times.LAST)) {
      throw new DataException(
          "Field %s is outside years 1 to 9999. If it is a number, give its unit in %s."
              .formatted(field, InputSettings.FIELD_TYPES));
    }
    return TimeGrid.floor(at, Times.FINEST);
  }

  /** A letter for the count of digits makes numbers sort as text. */
  private static String sortable(@Nullable Object part) {
    String text = part == null ? "" : part.toString();
    return part instanceof Number ? (char) ('a' + text.length()) + text : text;
  }
}
