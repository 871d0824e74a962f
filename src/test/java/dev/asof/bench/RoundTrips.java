package dev.asof.bench;

import dev.asof.testing.Relay;
import dev.asof.testing.Sandbox;
import dev.asof.testing.SinkRun;
import dev.asof.testing.SourceRun;
import java.io.IOException;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * How often a connector waits for the server. The counts hold for any server of the same dialect.
 */
final class RoundTrips {
  private RoundTrips() {}

  static void run(Workload workload) throws IOException {
    Sandbox db = workload.db();
    workload.dropWarehouse();
    Report.heading("Round trips");
    try (Relay reads = new Relay(db.login());
        Relay writes = new Relay(db.login());
        SourceRun source = workload.source();
        SinkRun sink = Writes.sink(db)) {
      source
          .with("poll.interval.ms", "3000")
          .with("heartbeat.interval.ms", "3600000")
          .settings
          .putAll(reads.login().settings());
      sink.settings.putAll(writes.login().settings());
      sink.write(source.start().take((int) workload.versions()));
      for (int rows : new int[] {100, 100, Math.min(workload.keys(), Bench.BATCH)}) {
        long before = reads.roundTrips();
        db.execute("UPDATE $.items SET price = price + 1 WHERE id <= " + rows);
        List<SourceRecord> events = source.take(rows);
        long polled = reads.roundTrips() - before;
        before = writes.roundTrips();
        sink.write(events);
        Report.line(
            "%,d updates: the poll, and the batch".formatted(rows),
            "%5d %5d",
            polled,
            writes.roundTrips() - before);
      }
    }
  }
}
