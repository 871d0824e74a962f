package dev.asof.bench;

import dev.asof.testing.Sandbox;
import dev.asof.testing.SinkRun;
import dev.asof.testing.SourceRun;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.connect.source.SourceRecord;

/** A source's task feeding a sink's, in this JVM's heap, at one size and at ten times that. */
final class Scale {
  private static final int SMALL_BATCHES = 41;

  private final Map<String, List<Double>> figures = new LinkedHashMap<>();

  void run(Report report, Supplier<Sandbox> sandboxes, int keys) {
    List<Workload.Column> columns = new ArrayList<>(Workload.USUAL);
    columns.addAll(
        List.of(
            new Workload.Column("starts", "date", "CAST('2020-01-01' AS date)"),
            new Workload.Column("ends", "date", "CAST(NULL AS date)")));
    for (int size : new int[] {keys / 10, keys, keys * 10}) {
      try (Workload workload = Workload.create(sandboxes.get(), size, Bench.DEPTH, columns)) {
        measure(workload);
      }
    }
    Report.heading(
        "Scale, in a heap of %d MB: %,d versions (the warm-up), ten times that, and a hundred times"
            .formatted(Runtime.getRuntime().maxMemory() >> 20, keys / 10 * Bench.DEPTH));
    figures.forEach(
        (name, all) -> {
          Report.line(
              name,
              "%8.1f %8.1f %8.1f %6.1fx",
              all.get(0),
              all.get(1),
              all.get(2),
              all.get(2) / all.get(1));
          report.expect(
              all.get(2) / all.get(1) <= (name.endsWith("ms") ? 2 : 12), "Scale of " + name);
        });
  }

  private void measure(Workload workload) {
    Sandbox db = workload.db();
    load("Table to audit table, s", workload, Map.of(), Map.of("history.mode", "audit"));
    Workload.require(
        db.sql().count("$.dim_items") == 2 * workload.versions() - workload.keys(),
        "The audit table has the wrong number of rows");
    load(
        "Table to bitemporal table, s",
        workload,
        Map.of(),
        Map.of("history.mode", "bitemporal", "business.period.columns", "starts,ends"));
    workload.requireWholeHistoryIn("$.dim_items", "tx_from", "tx_to");
    load("View with a join to dimension, s", workload, workload.joinColours(), Map.of());
    workload.requireWholeHistory();
    load("Table to dimension, s", workload, Map.of(), Map.of());
    workload.requireWholeHistory();
    db.execute("CREATE INDEX by_start ON $.items (valid_from)");
    workload.settle();
    SourceRun source =
        workload.source().with("poll.interval.ms", "1").with("heartbeat.interval.ms", "1");
    source.offsets.put(
        Map.of("table", db.schema() + ".items"), Map.of("from", db.now().toString()));
    try (source;
        SinkRun sink = Writes.sink(db).with("on.expired.records", "continue")) {
      source.start().through(db.now());
      note(
          "An idle poll, with the advised index, ms",
          Report.time(() -> source.during(500)) / 500e6);
      double[] millis = new double[SMALL_BATCHES];
      for (int i = 0; i < millis.length; i++) {
        int own = i;
        db.execute(
            "UPDATE $.items SET price = price + 1 WHERE id IN ("
                + IntStream.range(0, 100)
                    .mapToObj(n -> "" + (1 + own + n * (workload.keys() / 100)))
                    .collect(Collectors.joining(", "))
                + ")");
        List<SourceRecord> events = source.take(100);
        long start = System.nanoTime();
        sink.write(events);
        millis[i] = (System.nanoTime() - start) / 1e6;
      }
      Workload.require(
          db.sql().count("$.dim_items") == workload.versions() + 100 * SMALL_BATCHES,
          "Small batches were lost");
      Arrays.sort(millis);
      note("A batch of 100 scattered updates, ms", Report.median(millis));
    }
  }

  private void load(
      String name, Workload workload, Map<String, String> forSource, Map<String, String> forSink) {
    workload.dropWarehouse();
    try (SourceRun source = workload.source();
        SinkRun sink = Writes.sink(workload.db())) {
      source.settings.putAll(forSource);
      sink.settings.putAll(forSink);
      note(name, Report.time(() -> pipe(source, sink, workload.versions())) / 1e9);
    }
  }

  /** Passes so many events on, and waits until they are written. */
  static void pipe(SourceRun source, SinkRun sink, long events) {
    source.start();
    for (long count = 0; count < events; ) {
      List<SourceRecord> records = source.poll();
      count += records.stream().filter(record -> !SourceRun.isHeartbeat(record)).count();
      sink.put(records.stream().map(sink::consumed).toList());
    }
    sink.write();
  }

  private void note(String name, double figure) {
    figures.computeIfAbsent(name, key -> new ArrayList<>()).add(figure);
    System.err.printf("%s: %.1f%n", name, figure);
  }
}
