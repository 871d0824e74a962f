package dev.asof.testing;

import java.util.Random;
import java.util.SplittableRandom;

/** Random numbers for property tests. */
public final class Seeds {
  private Seeds() {}

  /** Neighbouring seeds would give {@link Random} the same first draws, so they are spread out. */
  public static Random random(long seed) {
    return new Random(new SplittableRandom(seed).nextLong());
  }
}
