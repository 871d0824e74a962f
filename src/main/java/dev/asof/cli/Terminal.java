package dev.asof.cli;

import java.io.PrintWriter;
import java.io.Writer;
import java.time.Duration;
import java.util.function.Supplier;

/** Where a command writes: results to one stream, and everything else to the other. */
final class Terminal {
  private static final long PROGRESS_NANOS = Duration.ofSeconds(5).toNanos();

  private final Writer out;
  private final PrintWriter err;
  private long lastProgress = System.nanoTime();

  Terminal(Writer out, PrintWriter err) {
    this.out = out;
    this.err = err;
  }

  Writer out() {
    return out;
  }

  PrintWriter err() {
    return err;
  }

  void say(String text) {
    err.println(text);
  }

  /** Says the text if nothing has been said of the work for a while. */
  void progress(Supplier<String> text) {
    if (System.nanoTime() - lastProgress > PROGRESS_NANOS) {
      lastProgress = System.nanoTime();
      say(text.get());
    }
  }
}
