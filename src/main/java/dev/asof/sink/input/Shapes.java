package dev.asof.sink.input;

import dev.asof.event.FieldReader;
import dev.asof.event.Names;
import dev.asof.event.TypeHints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** Works out the shape of a key and a row, once for each different one. */
final class Shapes {
  private static final int MOST_CACHED = 256;

  /** The parts are each a schema, a set of names, or null. */
  private record Layout(
      @Nullable Object key, @Nullable Object row, String hints, boolean debezium) {}

  private final InputSettings settings;
  private final Map<Layout, Shape> cache = new HashMap<>();
  private @Nullable Layout lastLayout;
  private @Nullable Shape last;

  Shapes(InputSettings settings) {
    this.settings = settings;
  }

  /**
   * The shape of a record.
   *
   * @param row a struct, a map, the schema of a struct that is absent, or null
   */
  Shape of(@Nullable Object key, @Nullable Object row, String hints, boolean debezium) {
    Layout layout = new Layout(layoutOf(key), layoutOf(row), hints, debezium);
    if (last == null || !layout.equals(lastLayout)) {
      if (cache.size() > MOST_CACHED) {
        cache.clear();
      }
      last = cache.computeIfAbsent(layout, this::build);
      lastLayout = layout;
    }
    return last;
  }

  private static @Nullable Object layoutOf(@Nullable Object holder) {
    if (holder instanceof Struct struct) {
      return struct.schema();
    }
    if (holder instanceof Map<?, ?> map) {
      return map.keySet();
    }
    return holder instanceof Schema ? holder : null;
  }

  private Shape build(Layout layout) {
    Map<String, FieldReader> hinted;
    try {
      hinted = TypeHints.parse(layout.hints);
    } catch (IllegalArgumentException e) {
      throw new DataException("The record's source.types is not as AsOf writes it.");
    }
    Map<String, @Nullable FieldReader> keys = readers(layout.key, hinted);
    Map<String, @Nullable FieldReader> all = new LinkedHashMap<>(keys);
    readers(layout.row, hinted).forEach(all::putIfAbsent);
    List<String> keyNames = keyNames(keys.keySet(), all.keySet());
    List<Shape.Field> fields = new ArrayList<>();
    for (String name : keyNames) {
      fields.add(new Shape.Field(name, declared(name, all.get(name)), true));
    }
    all.forEach(
        (name, reader) -> {
          if (!keyNames.contains(name)) {
            fields.add(new Shape.Field(name, declared(name, reader), false));
          }
        });
    return new Shape(fields, layout.debezium && !(layout.row instanceof Schema));
  }

  private List<String> keyNames(Set<String> inKey, Set<String> all) {
    if (settings.keyFields().isEmpty()) {
      if (inKey.isEmpty()) {
        throw new DataException(
            "The record's key has no fields. Name the business key in "
                + InputSettings.KEY_FIELDS
                + ".");
      }
      return List.copyOf(inKey);
    }
    List<String> names = new ArrayList<>();
    for (String wanted : settings.keyFields()) {
      List<String> found = Loose.matches(all, Names::column, wanted);
      // A tombstone has no row, and a bare key gives its one field no name.
      names.add(found.isEmpty() ? wanted : found.get(0));
    }
    return names;
  }

  private @Nullable FieldReader declared(String name, @Nullable FieldReader own) {
    Map<String, FieldReader> types = settings.fieldTypes();
    List<String> found = Loose.matches(types.keySet(), key -> key, Names.column(name));
    return found.isEmpty() ? own : types.get(found.get(0));
  }

  private static Map<String, @Nullable FieldReader> readers(
      @Nullable Object layout, Map<String, FieldReader> hinted) {
    Map<String, @Nullable FieldReader> readers = new LinkedHashMap<>();
    if (layout instanceof Schema schema && schema.type() == Schema.Type.STRUCT) {
      schema.fields().forEach(field -> readers.put(field.name(), FieldReader.of(field.schema())));
    } else if (layout instanceof Set<?> names) {
      new TreeSet<>(names.stream().map(Objects::toString).toList())
          .forEach(name -> readers.put(name, hinted.get(name)));
    }
    return readers;
  }
}
