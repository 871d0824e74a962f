package dev.asof.event;

import java.util.Map;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Reads a field of a struct, or of the map that stands for it in schemaless JSON. */
public final class Fields {
  private Fields() {}

  public static boolean has(@Nullable Object holder, String name) {
    return holder instanceof Struct struct
        ? struct.schema().field(name) != null
        : holder instanceof Map<?, ?> map && map.containsKey(name);
  }

  /** Null where the field is NULL or missing; never the schema's default. */
  public static @Nullable Object get(@Nullable Object holder, String name) {
    if (holder instanceof Struct struct) {
      return struct.schema().field(name) == null ? null : struct.getWithoutDefault(name);
    }
    return holder instanceof Map<?, ?> map ? map.get(name) : null;
  }

  public static String text(@Nullable Object holder, String name) {
    if (get(holder, name) instanceof String text) {
      return text;
    }
    throw new DataException("The record has no text field '" + name + "'.");
  }
}
