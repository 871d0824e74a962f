package dev.asof.source;

import dev.asof.engine.Activity;
import dev.asof.engine.Activity.Transaction;
import dev.asof.event.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The instant below which no row can still commit. A row is stamped when its transaction begins, so
 * that is the begin time of the oldest open transaction.
 */
final class Watermark {
  /** Covers the moment between a transaction's stamp and its showing, and coarse server clocks. */
  static final Duration MARGIN = Duration.ofMillis(250);

  /**
   * A transaction can begin between the reading of the clock and of the list, but not long after.
   */
  private static final Duration PLAUSIBLE_LEAD = Duration.ofSeconds(5);

  /** A transaction that is open for this long is named in the log and in metrics. */
  static final Duration STALL = Duration.ofSeconds(10);

  /**
   * One sample's result.
   *
   * @param blocker the owner of the transaction that holds it back, if one does
   */
  record Level(Instant clock, Instant safeBefore, @Nullable String blocker) {
    boolean isStalled() {
      return !safeBefore.plus(STALL).isAfter(clock);
    }
  }

  private record Bound(Instant begin, boolean reported) {}

  private Map<String, Bound> bounds = Map.of();
  private Instant previousClock = Times.FIRST;

  Level advance(Activity activity) {
    Instant unreported = boundOfUnreported(activity);
    Map<String, Bound> next = new HashMap<>();
    Instant oldest = activity.clock();
    String blocker = null;
    for (Transaction transaction : activity.open()) {
      Bound bound = bounds.get(transaction.id());
      if (bound == null) {
        Instant begin = transaction.earliestBegin();
        // It was not open at the previous sample, whatever a local clock makes of its age.
        bound =
            begin == null || begin.isAfter(activity.clock().plus(PLAUSIBLE_LEAD))
                ? new Bound(unreported, false)
                : new Bound(Times.max(begin, previousClock), true);
      }
      next.put(transaction.id(), bound);
      if (bound.begin.isBefore(oldest)) {
        oldest = bound.begin;
        blocker = transaction.owner();
      }
    }
    bounds = next;
    previousClock = activity.clock();
    return new Level(activity.clock(), Times.max(Times.FIRST, oldest.minus(MARGIN)), blocker);
  }

  /**
   * A new id with no begin time began after the previous sample, or is an earlier transaction that
   * has been prepared and so has changed its id.
   */
  private Instant boundOfUnreported(Activity activity) {
    Map<String, Bound> ended = new HashMap<>(bounds);
    activity.open().forEach(transaction -> ended.remove(transaction.id()));
    return ended.values().stream()
        .filter(Bound::reported)
        .map(Bound::begin)
        .reduce(previousClock, Times::min);
  }
}
