package dev.asof.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;

/**
 * Runs the contenders of a comparison in turn, prints their rates, and remembers missed targets.
 */
final class Report {
  /**
   * One way to do the work.
   *
   * @param target how many times faster AsOf is meant to be; 0 for none
   * @param run sets up, times and checks one run, and gives the nanoseconds that count
   */
  record Contender(String name, double target, Callable<Long> run) {}

  private final int runs;
  private final List<String> misses = new ArrayList<>();

  Report(int runs) {
    this.runs = runs;
  }

  static long time(Runnable work) {
    System.gc();
    long start = System.nanoTime();
    work.run();
    return System.nanoTime() - start;
  }

  /** Runs each once, untimed, so that the JIT has seen it. */
  static void warmUp(List<Contender> contenders) throws Exception {
    for (Contender contender : contenders) {
      contender.run.call();
    }
  }

  /** The first contender is AsOf. */
  void compare(String title, long versions, List<Contender> contenders) throws Exception {
    double[][] rates = new double[contenders.size()][runs];
    for (int run = 0; run < runs; run++) {
      for (int i = 0; i < rates.length; i++) {
        rates[i][run] = versions * 1e9 / contenders.get(i).run.call();
      }
    }
    Arrays.stream(rates).forEach(Arrays::sort);
    System.out.printf(
        "%n%-58s %10s %19s %7s %7s%n", title, "versions/s", "range", "AsOf is", "target");
    for (int i = 0; i < rates.length; i++) {
      Contender contender = contenders.get(i);
      double ratio = median(rates[0]) / median(rates[i]);
      System.out.printf(
          "  %-56s %,10.0f %,9.0f-%,-9.0f %7s %7s%n",
          contender.name,
          median(rates[i]),
          rates[i][0],
          rates[i][runs - 1],
          i == 0 ? "" : "%.2fx".formatted(ratio),
          contender.target == 0 ? "" : "%.0fx".formatted(contender.target));
      expect(ratio >= contender.target, title + ", against " + contender.name);
    }
  }

  void expect(boolean met, String target) {
    if (!met) {
      misses.add(target);
    }
  }

  List<String> misses() {
    return misses;
  }

  static double median(double[] sorted) {
    return (sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2;
  }

  static void heading(String text) {
    System.out.printf("%n%s%n", text);
  }

  static void line(String name, String format, Object... values) {
    System.out.printf("  %-56s %s%n", name, format.formatted(values));
  }
}
