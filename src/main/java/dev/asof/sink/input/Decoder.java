package dev.asof.sink.input;

import dev.asof.event.Envelope;
import dev.asof.event.FieldReader;
import dev.asof.event.Fields;
import dev.asof.event.ValueException;
import dev.asof.sink.history.Stamp;
import dev.asof.sink.history.Values;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Decodes one topic's records. A bad one gives a {@code DataException} that quotes no value. */
public final class Decoder {
  private final InputSettings settings;
  private final Shapes shapes;
  private final ByteBuffer placeholderBytes;
  private final String placeholderBase64;

  private @Nullable Shape flatShape;
  private int timePlace;
  private int deletedPlace;

  public Decoder(InputSettings settings) {
    this.settings = settings;
    shapes = new Shapes(settings);
    byte[] bytes = settings.placeholder().getBytes(StandardCharsets.UTF_8);
    placeholderBytes = ByteBuffer.wrap(bytes);
    placeholderBase64 = Base64.getEncoder().encodeToString(bytes);
  }

  /** Null for a record that says nothing of a row, such as the tombstone after a delete. */
  public @Nullable Incoming decode(SinkRecord record) {
    Object value = record.value();
    if (value != null && !(value instanceof Struct) && !(value instanceof Map)) {
      throw new DataException("The record's value has no fields. Check value.converter.");
    }
    String timeField = settings.timeField();
    if (timeField != null) {
      return value == null ? tombstone(record) : flat(record, value, timeField);
    }
    return value == null ? null : envelope(record, value);
  }

  private @Nullable Incoming envelope(SinkRecord record, Object value) {
    Object source = Fields.get(value, Envelope.SOURCE);
    if (source == null || !(Fields.get(value, Envelope.OPERATION) instanceof String operation)) {
      throw new DataException(
          Fields.has(value, "payload")
              ? "The record holds its schema. Set value.converter.schemas.enable=true."
              : "The record is not a change envelope. For flat rows, name the field that holds the"
                  + " time of the change in "
                  + InputSettings.TIME_FIELD
                  + ".");
    }
    boolean deleted = operation.equals("d");
    if (operation.equals("m")) {
      return null;
    }
    Object row = Fields.get(value, deleted ? Envelope.BEFORE : Envelope.AFTER);
    boolean upsert = operation.equals("c") || operation.equals("u") || operation.equals("r");
    if (!deleted && (!upsert || row == null)) {
      throw new DataException(
          operation.equals("t")
              ? "The event is a truncate, which does not say which rows it ended."
              : "The envelope's op is not c, u, d or r, or it lacks an after image.");
    }
    boolean own = Envelope.CONNECTOR_NAME.equals(Fields.get(source, Envelope.CONNECTOR));
    String hints =
        own
                && !(value instanceof Struct)
                && Fields.get(source, Envelope.TYPES) instanceof String text
            ? text
            : "";
    Object layout = row;
    if (row == null && value instanceof Struct struct && Fields.has(value, Envelope.AFTER)) {
      layout = struct.schema().field(Envelope.AFTER).schema();
    }
    Shape shape = shapes.of(record.key(), layout, hints, !own);
    Stamp stamp = own ? Stamps.ofAsOf(source) : Stamps.ofDebezium(record, source);
    return new Incoming(record, shape, stamp, deleted, values(shape, record, row, deleted, !own));
  }

  private Incoming flat(SinkRecord record, Object row, String timeField) {
    Shape shape = shapes.of(record.key(), row, "", false);
    if (shape != flatShape) {
      timePlace = place(shape, timeField);
      deletedPlace = place(shape, settings.deletedField());
      flatShape = shape;
    }
    Values values = values(shape, record, row, false, true);
    Instant at = Stamps.instant(timePlace < 0 ? null : values.get(timePlace), timeField);
    boolean deleted = deletedPlace >= 0 && isTrue(values.get(deletedPlace));
    return new Incoming(record, shape, Stamps.ofFlat(record, at), deleted, values);
  }

  /** A flat feed with no field for deletes has only the record's timestamp to date them. */
  private @Nullable Incoming tombstone(SinkRecord record) {
    if (settings.deletedField() != null) {
      return null;
    }
    if (record.timestamp() == null) {
      throw new DataException("The tombstone has no timestamp.");
    }
    Shape shape = shapes.of(record.key(), null, "", false);
    Stamp stamp = Stamps.ofFlat(record, Instant.ofEpochMilli(record.timestamp()));
    return new Incoming(record, shape, stamp, true, values(shape, record, null, true, false));
  }

  private static int place(Shape shape, @Nullable String name) {
    List<Shape.Field> found =
        name == null ? List.of() : Loose.matches(shape.fields(), Shape.Field::name, name);
    return found.isEmpty() ? -1 : shape.fields().indexOf(found.get(0));
  }

  private static boolean isTrue(@Nullable Object flag) {
    String text = Objects.toString(flag, "false").strip();
    if (!text.matches("(?i)true|false|1|0")) {
      throw new DataException("The field in " + InputSettings.DELETED_FIELD + " is not a boolean.");
    }
    return text.equalsIgnoreCase("true") || text.equals("1");
  }

  private Values values(
      Shape shape, SinkRecord record, @Nullable Object row, boolean keyOnly, boolean placeholders) {
    List<Shape.Field> fields = shape.fields();
    @Nullable Object[] values = new Object[fields.size()];
    for (int i = 0; i < values.length; i++) {
      Shape.Field field = fields.get(i);
      if (field.key()) {
        values[i] = decode(field, keyValue(field, record.key(), row));
      } else if (!keyOnly) {
        Object raw = Fields.get(row, field.wireName());
        values[i] = placeholders && isPlaceholder(raw) ? Values.UNAVAILABLE : decode(field, raw);
      }
    }
    return new Values(values);
  }

  private Object keyValue(Shape.Field field, @Nullable Object key, @Nullable Object row) {
    Object value = Fields.get(key, field.wireName());
    value = value != null ? value : Fields.get(row, field.wireName());
    boolean bare = !(key instanceof Struct) && !(key instanceof Map);
    if (value == null && row == null && bare && settings.keyFields().size() == 1) {
      value = key;
    }
    if (value == null) {
      throw new DataException("Key field " + field.name() + " is NULL or missing.");
    }
    return value;
  }

  private boolean isPlaceholder(@Nullable Object raw) {
    if (raw instanceof String text) {
      return text.equals(settings.placeholder()) || text.equals(placeholderBase64);
    }
    return placeholderBytes.equals(raw instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : raw);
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
