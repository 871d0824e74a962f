package dev.asof.sink;

import dev.asof.testing.Contract;
import dev.asof.testing.SinkRun;
import dev.asof.testing.Validation;
import java.util.List;
import java.util.Map;

/** What the sink's suites share. Most write {@code dim_items (id, name)}. */
abstract class SinkContract extends Contract {
  static final String PERIOD = "valid_from datetime2(7) NOT NULL, valid_to datetime2(7) NOT NULL";
  static final String SURROGATE = "sk int IDENTITY(1, 1) PRIMARY KEY";

  final Events items = Events.items();

  SinkRun sink() {
    return closing(new SinkRun(db.sinkSettings()));
  }

  void createItems(String columns) {
    db.execute("CREATE TABLE $.dim_items (" + SURROGATE + ", id int NOT NULL, " + columns + ")");
  }

  /** The rows as {@code name[from,to)}, in seconds. */
  List<String> history() {
    return history("name", "dim_items ORDER BY id, valid_from, valid_to");
  }

  List<String> history(String value, String from) {
    return db.sql().rows("SELECT " + value + ", valid_from, valid_to FROM $." + from).stream()
        .map(
            row ->
                "%s[%s,%s)"
                    .formatted(row.get(0), Events.seconds(row.get(1)), Events.seconds(row.get(2))))
        .toList();
  }

  Map<String, String> errors(SinkRun sink) {
    sink.settings.remove("topics.regex");
    sink.settings.putIfAbsent("topics", "db.s.items");
    return Validation.errors(new DimensionSinkConnector(), sink.settings);
  }
}
