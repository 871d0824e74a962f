package dev.asof.sink.history;

import java.time.Instant;

/** Reads and writes the span of valid time that a bitemporal row holds among its values. */
public interface Spans {
  Instant from(Values values);

  /** {@link Row#OPEN} where the span has no end. */
  Instant until(Values values);

  Values with(Values values, Instant from, Instant until);
}
