package dev.asof.sink.input;

import dev.asof.event.DataType;
import dev.asof.event.FieldReader;
import dev.asof.event.Names;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The fields of a run of records. Compared by identity; a decoder reuses one while it can. */
public final class Shape {
  /**
   * One field.
   *
   * @param wireName its name in the record
   * @param reader null where neither a schema nor a setting gives its type
   */
  public record Field(String wireName, @Nullable FieldReader reader, boolean key) {
    /** The name of its column at the source. */
    public String name() {
      return Names.column(wireName);
    }

    public @Nullable DataType type() {
      return reader == null ? null : reader.type();
    }
  }

  private final List<Field> fields;
  private final boolean mayHoldBase64Decimals;

  Shape(List<Field> fields, boolean mayHoldBase64Decimals) {
    this.fields = fields;
    this.mayHoldBase64Decimals = mayHoldBase64Decimals;
  }

  public List<Field> fields() {
    return fields;
  }

  /** True of Debezium's events in JSON without a schema. */
  public boolean mayHoldBase64Decimals() {
    return mayHoldBase64Decimals;
  }
}
