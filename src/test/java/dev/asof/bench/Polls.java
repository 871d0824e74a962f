package dev.asof.bench;

import dev.asof.testing.Sandbox;
import dev.asof.testing.SourceRun;

/** From a commit to the source's last event for it, with the advised indexes and a 50 ms poll. */
record Polls(Workload workload, Reads reads) {
  void run(Report report) throws Exception {
    Sandbox db = workload.db();
    db.execute("CREATE INDEX ON $.items (valid_from)", "CREATE INDEX ON $.items (colour)");
    String few = "UPDATE $.items SET price = price + 1 WHERE id <= 100";
    System.out.printf("%n%-52s %10s %21s%n", "From commit to last event", "ms", "range");
    time(report, "table, 100 rows updated", reads.table(), few, 100);
    time(report, "view, 100 rows updated", reads.view(), few, 100);
    String rename = "UPDATE $.colours SET label = left(md5(label), 20)";
    time(report, "view, a rename that reaches every row", reads.view(), rename, workload.keys());
    time(
        report,
        "table, every row updated",
        reads.table(),
        "UPDATE $.items SET price = price + 1",
        workload.keys());
  }

  private void time(Report report, String name, SourceRun source, String change, int events)
      throws Exception {
    try (source) {
      source.with("start.from", "now").start().take(workload.keys());
      report.delay(
          name,
          () -> {
            System.gc();
            workload.db().execute(change);
            long committed = System.nanoTime();
            source.take(events);
            return System.nanoTime() - committed;
          });
    }
  }
}
