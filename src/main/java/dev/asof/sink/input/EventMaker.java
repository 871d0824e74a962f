package dev.asof.sink.input;

import dev.asof.event.ChangeFeed;
import dev.asof.event.ChangeType;
import dev.asof.event.FieldReader;
import dev.asof.event.Fields;
import dev.asof.event.Times;
import dev.asof.event.ValueException;
import dev.asof.event.ValueText;
import dev.asof.sink.history.Event;
import dev.asof.sink.history.Event.Effect;
import dev.asof.sink.history.Row;
import dev.asof.sink.history.Values;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Reads the values of what a record says, as the events that its table's mode needs. */
final class EventMaker {

  private final InputSettings settings;
  private final ByteBuffer placeholderBytes;
  private final String placeholderBase64;

  EventMaker(InputSettings settings) {
    this.settings = settings;
    byte[] bytes = settings.placeholder().getBytes(StandardCharsets.UTF_8);
    placeholderBytes = ByteBuffer.wrap(bytes);
    placeholderBase64 = Base64.getEncoder().encodeToString(bytes);
  }

  List<Event> of(Said said) {
    return switch (settings.mode()) {
      case TYPE2 -> versions(said);
      case AUDIT -> auditRows(said);
      case BITEMPORAL -> statements(said);
    };
  }

  private List<Event> versions(Said said) {
    if (said.type() == ChangeType.UPDATE_PREIMAGE) {
      return List.of();
    }
    boolean deleted = said.type() == ChangeType.DELETE;
    return List.of(
        new Event(
            said.stamp(),
            deleted,
            deleted ? key(said, said.row()) : values(said, said.row(), said.type())));
  }

  private List<Event> auditRows(Said said) {
    Event last = new Event(said.stamp(), false, values(said, said.row(), said.type()));
    return said.before() == null
        ? List.of(last)
        : List.of(last.holding(values(said, said.before(), ChangeType.UPDATE_PREIMAGE)), last);
  }

  private List<Event> statements(Said said) {
    String origin = origin(said);
    Values key = key(said, said.row());
    if (!said.type().isAfter()) {
      return List.of(new Event(said.stamp(), Effect.DELETES, key, origin));
    }
    // Where the business key is all that names a record, a second create is a correction.
    boolean replaces = said.mayFollow() || !said.shape().isKeyedAsRecords();
    Values values = values(said, said.row(), said.type());
    if (values.get(values.size() - 2) instanceof Instant start
        && values.get(values.size() - 1) instanceof Instant end
        && end.isBefore(start)) {
      throw new DataException("The span in " + settings.periodFields() + " ends before it starts.");
    }
    Event statement =
        new Event(said.stamp(), replaces ? Effect.REPLACES : Effect.ADDS, values, origin);
    Values oldKey = said.before() == null ? key : key(said, said.before());
    return oldKey.equals(key)
        ? List.of(statement)
        : List.of(new Event(said.stamp(), Effect.DELETES, oldKey, origin), statement);
  }

  /** A digest of the record's key: it has one length, and shows no value. */
  private static String origin(Said said) {
    StringBuilder text = new StringBuilder();
    Object key = said.record().key();
    for (Shape.Field field : said.shape().recordKey()) {
      Object value = read(field, key);
      String part =
          value == null
              ? ""
              : ValueText.format(
                  value instanceof BigDecimal number ? number.stripTrailingZeros() : value);
      text.append(part.length()).append(':').append(part);
    }
    if (key != null && said.shape().recordKey().isEmpty()) {
      text.append(ValueText.format(key));
    }
    return UUID.nameUUIDFromBytes(text.toString().getBytes(StandardCharsets.UTF_8)).toString();
  }

  private Values key(Said said, @Nullable Object row) {
    List<Shape.Field> fields = said.shape().fields();
    @Nullable Object[] values = new Object[fields.size()];
    for (int i = 0; i < values.length && fields.get(i).key(); i++) {
      values[i] = keyValue(fields.get(i), said.record().key(), row);
    }
    return new Values(values);
  }

  private Values values(Said said, @Nullable Object row, ChangeType type) {
    List<Shape.Field> fields = said.shape().fields();
    @Nullable Object[] values = new Object[fields.size()];
    for (int i = 0; i < values.length; i++) {
      Shape.Field field = fields.get(i);
      values[i] =
          switch (field.use()) {
            case KEY -> keyValue(field, said.record().key(), row);
            case VALUE -> value(said, field, row);
            case SPAN_START, SPAN_END -> spanBound(field, row);
            case CHANGE_TYPE -> type.label();
            case COMMIT_TIMESTAMP -> said.stamp().at();
            case COMMIT_VERSION -> ChangeFeed.version(said.stamp().at());
            case COMMIT_POSITION -> said.stamp().position();
          };
    }
    return new Values(values);
  }

  private @Nullable Object value(Said said, Shape.Field field, @Nullable Object row) {
    Object raw = Fields.get(row, field.wireName());
    if (!said.kind().isForeign() || !isPlaceholder(raw)) {
      return decode(field, raw);
    }
    Object earlier =
        settings.mode() == HistoryMode.TYPE2 ? null : Fields.get(said.before(), field.wireName());
    return earlier == null || isPlaceholder(earlier) ? Values.UNAVAILABLE : decode(field, earlier);
  }

  private static Instant spanBound(Shape.Field field, @Nullable Object row) {
    Object value = read(field, row);
    if (value == null) {
      return field.use() == Shape.Use.SPAN_START ? Times.FIRST : Row.OPEN;
    }
    return Stamps.instant(value, field.name());
  }

  private @Nullable Object keyValue(Shape.Field field, @Nullable Object key, @Nullable Object row) {
    Object value = Fields.get(key, field.wireName());
    value = value != null ? value : Fields.get(row, field.wireName());
    boolean bare = !(key instanceof Struct) && !(key instanceof Map);
    if (value == null && row == null && bare && settings.keyFields().size() == 1) {
      value = key;
    }
    if (value == null) {
      throw new DataException("Key field " + field.name() + " is NULL or missing.");
    }
    return decode(field, value);
  }

  private boolean isPlaceholder(@Nullable Object raw) {
    if (raw instanceof String text) {
      return text.equals(settings.placeholder()) || text.equals(placeholderBase64);
    }
    return placeholderBytes.equals(raw instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : raw);
  }

  static @Nullable Object read(Shape.Field field, @Nullable Object holder) {
    return decode(field, Fields.get(holder, field.wireName()));
  }

  private static @Nullable Object decode(Shape.Field field, @Nullable Object raw) {
    FieldReader reader = field.reader();
    try {
      return raw == null || reader == null ? raw : reader.decode(raw);
    } catch (ValueException e) {
      throw new DataException("The value of field " + field.name() + " " + e.getMessage() + ".");
    } catch (RuntimeException e) {
      // The cause may quote the value.
      throw new DataException(
          "The value of field " + field.name() + " is not of type " + field.type() + ".");
    }
  }
}
