package dev.asof.bench;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/** Runs the contenders of one comparison in turn, and prints their rates. */
final class Report {
  /** Sets up, times and checks one run, and gives the nanoseconds that count. */
  interface Contender extends Callable<Long> {}

  private final int runs;

  Report(int runs) {
    this.runs = runs;
  }

  static long time(Runnable work) {
    System.gc();
    long start = System.nanoTime();
    work.run();
    return System.nanoTime() - start;
  }

  void delay(String name, Contender contender) throws Exception {
    contender.call();
    List<Long> millis = new ArrayList<>();
    for (int run = 0; run < runs; run++) {
      millis.add(contender.call() / 1_000_000);
    }
    millis.sort(null);
    System.out.printf(
        "  %-50s %,10d %,10d-%,d%n",
        name, millis.get(runs / 2), millis.get(0), millis.get(runs - 1));
  }

  /** The first contender is AsOf. Each has one run more than is reported, to warm up. */
  void compare(String title, long versions, Map<String, Contender> contenders) throws Exception {
    Map<String, List<Double>> rates = new LinkedHashMap<>();
    for (int run = 0; run <= runs; run++) {
      for (Map.Entry<String, Contender> contender : contenders.entrySet()) {
        double rate = versions * 1e9 / contender.getValue().call();
        if (run > 0) {
          rates.computeIfAbsent(contender.getKey(), name -> new ArrayList<>()).add(rate);
        }
      }
    }
    rates.values().forEach(all -> all.sort(null));
    double own = rates.values().iterator().next().get(runs / 2);
    System.out.printf("%n%-52s %10s %21s %7s%n", title, "versions/s", "range", "AsOf is");
    rates.forEach(
        (name, all) ->
            System.out.printf(
                "  %-50s %,10.0f %,10.0f-%,-10.0f %6.1fx%n",
                name, all.get(runs / 2), all.get(0), all.get(runs - 1), own / all.get(runs / 2)));
  }
}
