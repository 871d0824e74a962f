package dev.asof.sink.table;

import dev.asof.event.Times;
import dev.asof.sink.history.Event;
import dev.asof.sink.history.Mark;
import dev.asof.sink.history.Row;
import dev.asof.sink.history.Values;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One key's new events, and what is stored of it. */
final class KeyWork {
  final Values key;
  final List<Event> events = new ArrayList<>();
  final List<Row> rows = new ArrayList<>();
  final List<Mark> marks = new ArrayList<>();

  private KeyWork(Values key) {
    this.key = key;
  }

  /** Groups events by their first values. */
  static List<KeyWork> group(List<Event> events, int keySize) {
    Map<Values, KeyWork> works = new LinkedHashMap<>();
    for (Event event : events) {
      @Nullable Object[] key = new Object[keySize];
      for (int i = 0; i < keySize; i++) {
        key[i] = event.values().get(i);
      }
      works.computeIfAbsent(new Values(key), KeyWork::new).events.add(event);
    }
    return new ArrayList<>(works.values());
  }

  Instant earliest() {
    Instant earliest = Instant.MAX;
    for (Event event : events) {
      earliest = Times.min(earliest, event.stamp().at());
    }
    return earliest;
  }
}
