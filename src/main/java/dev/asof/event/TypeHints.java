package dev.asof.event;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;

/**
 * The text of {@code source.types}. Without a schema, JSON shows a decimal as Base64 with no scale
 * and a date as a bare number; this lets a consumer read them all the same.
 */
public final class TypeHints {
  private static final String AS_TEXT = "/text";

  private TypeHints() {}

  static boolean isNeeded(DataType type) {
    Kind kind = type.kind();
    return !kind.isText() && !kind.isInteger() && kind != Kind.BOOLEAN;
  }

  static String format(Field field, DataType type) {
    boolean text = type.kind() == Kind.DECIMAL && field.schema().type() == Schema.Type.STRING;
    return field.name() + "=" + type + (text ? AS_TEXT : "");
  }

  /** The readers of the hinted fields, by field name. */
  public static Map<String, FieldReader> parse(String hints) {
    Map<String, FieldReader> readers = new HashMap<>();
    for (String hint : hints.split(";", -1)) {
      int split = hint.indexOf('=');
      if (split > 0) {
        DataType type = DataType.parse(hint.substring(split + 1).replace(AS_TEXT, ""));
        readers.put(hint.substring(0, split), FieldReader.schemaless(type, hint.endsWith(AS_TEXT)));
      }
    }
    return readers;
  }
}
