package dev.asof.sink.history;

import dev.asof.event.Times;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/**
 * All bitemporal logic. At each instant of transaction time, an instant of valid time has the
 * values of the latest statement that covers it and has not been withdrawn. The rows depend only on
 * the set of events.
 */
public final class Beliefs {
  /** An event, with its span. */
  private static final class Statement {
    final Event event;
    final Instant from;
    final Instant until;
    boolean withdrawn;

    Statement(Event event, Spans spans) {
      this.event = event;
      from = event.deleted() ? Row.OPEN : spans.from(event.values());
      until = event.deleted() ? Row.OPEN : spans.until(event.values());
    }
  }

  /** A part of a statement that is believed, and since when. */
  private record Piece(Instant until, Values values, Instant since) {}

  /** Within one stamp, the statement that starts later is the more particular, and wins. */
  private static final Comparator<Statement> ORDER =
      Comparator.<Statement, Stamp>comparing(one -> one.event.stamp())
          .thenComparing(one -> !one.event.deleted())
          .thenComparing(one -> one.from)
          .thenComparing(one -> one.event.origin())
          .thenComparing(one -> one.event.values(), Values::compareAll)
          .thenComparing(one -> one.event.effect());

  private final Spans spans;
  private final List<Statement> stated = new ArrayList<>();
  private final Map<String, List<Statement>> standing = new HashMap<>();
  private final NavigableMap<Instant, Piece> believed = new TreeMap<>();
  private final List<Row> rows = new ArrayList<>();

  /** The valid time that the events of the present tick have touched. */
  private Instant touchedFrom = Row.OPEN;

  private Instant touchedUntil = Instant.MIN;

  private Beliefs(Spans spans) {
    this.spans = spans;
  }

  /**
   * Plans one business key, from all of its events and rows. A row's own period is transaction
   * time.
   *
   * @param tick cuts an instant to the precision of transaction time
   */
  public static Plan plan(
      UnaryOperator<Instant> tick, Spans spans, List<Row> stored, List<Event> events) {
    Beliefs beliefs = new Beliefs(spans);
    List<Statement> ordered = new ArrayList<>(events.size());
    events.forEach(event -> ordered.add(new Statement(event, spans)));
    ordered.sort(ORDER);
    for (int i = 0; i < ordered.size(); i++) {
      Instant at = tick.apply(ordered.get(i).event.stamp().at());
      beliefs.apply(ordered.get(i));
      if (i + 1 == ordered.size()
          || !tick.apply(ordered.get(i + 1).event.stamp().at()).equals(at)) {
        beliefs.revise(at);
      }
    }
    beliefs.believed.values().forEach(piece -> beliefs.end(piece, Row.OPEN));
    return beliefs.differenceFrom(stored);
  }

  private void apply(Statement statement) {
    List<Statement> own =
        standing.computeIfAbsent(statement.event.origin(), origin -> new ArrayList<>(1));
    if (statement.event.effect() != Event.Effect.ADDS) {
      for (Statement earlier : own) {
        earlier.withdrawn = true;
        touch(earlier);
      }
      own.clear();
      while (!stated.isEmpty() && stated.get(stated.size() - 1).withdrawn) {
        stated.remove(stated.size() - 1);
      }
    }
    if (statement.from.isBefore(statement.until)) {
      own.add(statement);
      stated.add(statement);
      touch(statement);
    }
  }

  private void touch(Statement statement) {
    touchedFrom = Times.min(touchedFrom, statement.from);
    touchedUntil = Times.max(touchedUntil, statement.until);
  }

  /** Works out the touched time again, with the pieces beside it, which it may now join. */
  private void revise(Instant at) {
    if (!touchedFrom.isBefore(touchedUntil)) {
      return;
    }
    Map.Entry<Instant, Piece> first = believed.lowerEntry(touchedFrom);
    Map.Entry<Instant, Piece> last = believed.floorEntry(touchedUntil);
    Instant from =
        first == null || first.getValue().until.isBefore(touchedFrom)
            ? touchedFrom
            : first.getKey();
    Instant until = last == null ? touchedUntil : Times.max(touchedUntil, last.getValue().until);
    Map<Instant, Piece> now = paint(from, until, at);
    Map<Instant, Piece> before = believed.subMap(from, until);
    before.forEach(
        (start, piece) -> {
          Piece successor = now.get(start);
          if (successor != null && successor.values.equals(piece.values)) {
            now.put(start, piece);
          } else {
            end(piece, at);
          }
        });
    before.clear();
    believed.putAll(now);
    touchedFrom = Row.OPEN;
    touchedUntil = Instant.MIN;
  }

  /** Gives each part of a span to the latest statement that covers it. */
  private Map<Instant, Piece> paint(Instant from, Instant until, Instant at) {
    Map<Instant, Piece> pieces = new HashMap<>();
    NavigableMap<Instant, Instant> bare = new TreeMap<>(Map.of(from, until));
    for (int i = stated.size() - 1; i >= 0 && !bare.isEmpty(); i--) {
      Statement statement = stated.get(i);
      Map.Entry<Instant, Instant> gap =
          statement.withdrawn ? null : bare.lowerEntry(statement.until);
      for (;
          gap != null && gap.getValue().isAfter(statement.from);
          gap = bare.lowerEntry(gap.getKey())) {
        Instant start = Times.max(gap.getKey(), statement.from);
        Instant end = Times.min(gap.getValue(), statement.until);
        pieces.put(start, new Piece(end, spans.with(statement.event.values(), start, end), at));
        bare.remove(gap.getKey());
        if (gap.getKey().isBefore(start)) {
          bare.put(gap.getKey(), start);
        }
        if (end.isBefore(gap.getValue())) {
          bare.put(end, gap.getValue());
        }
      }
    }
    return pieces;
  }

  private void end(Piece piece, Instant at) {
    rows.add(new Row(null, piece.since, at, piece.values, false, 0));
  }

  /** A stored row that a late event has made needless is left covering no time. */
  private Plan differenceFrom(List<Row> stored) {
    if (stored.isEmpty()) {
      return new Plan(rows, List.of(), List.of());
    }
    Map<List<Instant>, Row> wanted = new LinkedHashMap<>();
    rows.forEach(row -> wanted.put(starts(row), row));
    List<Plan.Amendment> amendments = new ArrayList<>();
    for (Row row : stored.stream().sorted(Comparator.comparing(Row::isVoid)).toList()) {
      Row right = wanted.remove(starts(row));
      Row after =
          right == null
              ? row.endingAt(row.from())
              : row.endingAt(right.until()).holding(right.values());
      if (!after.equals(row)) {
        amendments.add(new Plan.Amendment(row, after));
      }
    }
    return new Plan(List.copyOf(wanted.values()), amendments, List.of());
  }

  private List<Instant> starts(Row row) {
    return List.of(row.from(), spans.from(row.values()));
  }
}
