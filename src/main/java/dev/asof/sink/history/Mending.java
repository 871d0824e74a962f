package dev.asof.sink.history;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;

/**
 * Takes a key's stored rows out of a range, and puts them back among the true events. Each row goes
 * to the version that it most likely stood for, so that the facts which point at it stay right.
 */
final class Mending {
  private final Rules rules;
  private final NavigableMap<Instant, Point> points;
  private final List<Point> displaced = new ArrayList<>();
  private final List<Row> doubles = new ArrayList<>();

  Mending(
      Rules rules,
      NavigableMap<Instant, Point> points,
      List<Row> rows,
      Instant firstTick,
      Range range) {
    this.rules = rules;
    this.points = points;
    Set<Row> placed = new HashSet<>();
    points.values().stream().map(point -> point.row).filter(Objects::nonNull).forEach(placed::add);
    for (Row row : rows) {
      if (!row.isVoid()
          && row.until().isAfter(firstTick)
          && !placed.remove(row)
          && !placed.contains(row.endingAt(row.from()))) {
        doubles.add(row);
      }
    }
    for (Iterator<Point> each = points.tailMap(firstTick).values().iterator(); each.hasNext(); ) {
      Point point = each.next();
      if (range.holds(point.stamp.at())) {
        displaced.add(point);
        each.remove();
      }
    }
  }

  /** The events, with the state in which the range finds the key as one at its start. */
  static List<Event> within(Range range, List<Event> truth) {
    Instant from = range.from();
    if (from == null) {
      return truth;
    }
    List<Event> events = new ArrayList<>();
    Event opening = new Event(Stamp.of(from), true, truth.get(0).values());
    for (Event event : truth) {
      if (range.startsAfter(event.stamp().at())) {
        opening = event.movedTo(from);
      } else {
        events.add(event);
      }
    }
    if (events.stream().noneMatch(event -> event.stamp().at().equals(from))) {
      events.add(opening);
    }
    return events;
  }

  void putRowsBack() {
    List<Point> astray = new ArrayList<>(displaced);
    astray.removeIf(old -> old.row == null || takeItsTick(old, true));
    astray.removeIf(this::moveToItsVersion);
    astray.removeIf(old -> takeItsTick(old, false));
    for (Point old : astray) {
      if (points.containsKey(old.tick)) {
        doubles.add(Objects.requireNonNull(old.row));
        continue;
      }
      Map.Entry<Instant, Point> covering = points.floorEntry(old.tick);
      Point point =
          new Point(
              old.tick, Stamp.of(old.tick), covering == null ? null : covering.getValue().values);
      point.row = old.row;
      points.put(old.tick, point);
    }
  }

  private boolean takeItsTick(Point old, boolean onlyIfEqual) {
    Point point = points.get(old.tick);
    if (point == null || point.row != null) {
      return false;
    }
    boolean equal =
        (point.values == null || old.values == null)
            ? Objects.equals(point.values, old.values)
            : !rules.differ(point.values, old.values);
    if (equal || !onlyIfEqual) {
      point.row = old.row;
    }
    return point.row != null;
  }

  /** A row whose start has shifted still overlaps the version that has its values. */
  private boolean moveToItsVersion(Point old) {
    Values values = old.values;
    if (values == null) {
      return false;
    }
    Instant first = Objects.requireNonNullElse(points.floorKey(old.tick), old.tick);
    for (Point point : points.subMap(first, Objects.requireNonNull(old.row).until()).values()) {
      if (point.row == null
          && point.values != null
          && !rules.differ(point.values, values)
          && startsVersion(point)) {
        point.row = old.row;
        return true;
      }
    }
    return false;
  }

  private boolean startsVersion(Point point) {
    Map.Entry<Instant, Point> previous = points.lowerEntry(point.tick);
    Values before = previous == null ? null : previous.getValue().values;
    return before == null || rules.differ(before, Objects.requireNonNull(point.values));
  }

  /** A second row with the same start cannot be deleted, so it is left covering no time. */
  List<Plan.Amendment> undoDoubles() {
    return doubles.stream().map(row -> new Plan.Amendment(row, row.endingAt(row.from()))).toList();
  }
}
