package dev.asof.bench;

import dev.asof.testing.Broker;
import dev.asof.testing.Completeness;
import dev.asof.testing.Contract;
import dev.asof.testing.Sandbox;
import dev.asof.testing.Worker;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The whole backfill through a broker and one worker with a 512 MB heap, from POST to
 * complete-through.
 */
final class EndToEnd {
  private final Workload workload;
  private final Path confluentAvro;
  private final Broker broker = Broker.start();
  private final Worker worker;
  private int runs;

  EndToEnd(Workload workload, Path confluentAvro) {
    this.workload = workload;
    this.confluentAvro = confluentAvro;
    worker =
        new Worker(
            broker, "512m", Map.of(), confluentAvro == null ? List.of() : List.of(confluentAvro));
  }

  Map<String, Report.Contender> contenders() {
    Map<String, Report.Contender> contenders = new LinkedHashMap<>();
    if (confluentAvro != null) {
      contenders.put(
          "Avro",
          () ->
              run(
                  "io.confluent.connect.avro.AvroConverter",
                  "schema.registry.url",
                  "mock://bench"));
    }
    String json = "org.apache.kafka.connect.json.JsonConverter";
    contenders.put("JSON without schemas", () -> run(json, "schemas.enable", "false"));
    contenders.put("JSON with schemas", () -> run(json, "schemas.enable", "true"));
    return contenders;
  }

  private long run(String converter, String setting, String value) throws Exception {
    Sandbox db = workload.db();
    db.execute(
        "DROP TABLE IF EXISTS $.dim_items, $.asof_progress, $.asof_dim_items_marks", "CHECKPOINT");
    String prefix = "run" + ++runs;
    Map<String, String> source = new HashMap<>(db.login().settings());
    source.putAll(Map.of("topic.prefix", prefix, "table.include.list", ".*\\.items"));
    Map<String, String> sink = db.sinkSettings();
    String topic = prefix + "." + db.schema() + ".items";
    sink.put("topics", topic + ",__asof-heartbeat." + prefix);
    for (Map<String, String> settings : List.of(source, sink)) {
      for (String part : List.of("key.converter", "value.converter")) {
        settings.putAll(Map.of(part, converter, part + "." + setting, value));
      }
    }
    long nanos =
        Report.time(
            () -> {
              worker.put(prefix + "-source", Worker.SOURCE, source);
              worker.put(prefix + "-sink", Worker.SINK, sink);
              Contract.eventually()
                  .atMost(Duration.ofHours(1))
                  .pollInterval(Duration.ofMillis(250))
                  .failFast(() -> worker.requireHealthy(prefix + "-source", prefix + "-sink"))
                  .until(
                      () -> Completeness.through(db.sql(), db.schema(), 1).isAfter(Instant.EPOCH));
            });
    workload.requireWholeHistoryIn("$.dim_items");
    List.of("-source", "-sink")
        .forEach(end -> worker.call("DELETE", "/connectors/" + prefix + end, null));
    try (var admin = broker.admin()) {
      admin.deleteTopics(List.of(topic)).all().get();
    }
    return nanos;
  }
}
