package dev.asof.source;

import dev.asof.event.Operation;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What happened to one key at one instant. */
record Change(Operation operation, Instant at, @Nullable Version before, @Nullable Version after) {
  static Change between(Instant at, @Nullable Version before, @Nullable Version after) {
    Operation operation = before == null ? Operation.CREATE : Operation.UPDATE;
    return new Change(after == null ? Operation.DELETE : operation, at, before, after);
  }

  /** A version that holds the key. */
  Version row() {
    return after != null ? after : Objects.requireNonNull(before);
  }
}
