package dev.asof.bench;

import dev.asof.testing.Sandbox;

/**
 * One temporal table of twelve columns with default indexes, and five versions of each key. It has
 * no date columns, which Debezium's sink cannot write in its fastest mode.
 */
record Workload(Sandbox db, int keys) {
  static final int VERSIONS = 5;
  static final String COLUMNS =
      "id, name, brand, colour, lead_days, per_outer, chilled, tax_rate, price, weight, size,"
          + " barcode";
  static final String DEFINITIONS =
      "id int NOT NULL, name nvarchar(100), brand nvarchar(50), colour nvarchar(20), lead_days int,"
          + " per_outer int, chilled bit, tax_rate decimal(18,3), price decimal(18,2), weight"
          + " decimal(18,3), size nvarchar(20), barcode nvarchar(50)";
  static final String ALL_VERSIONS =
      "(SELECT * FROM $.items UNION ALL SELECT * FROM $.items_history)";

  long versions() {
    return (long) keys * VERSIONS;
  }

  /** Keys change in a scattered order, and history is stored in the order of time. */
  void create() {
    db.createTemporal("items", DEFINITIONS, "id");
    String from =
        "timestamp '2020-01-01' + (v + %d) * interval '100 days' + (n::bigint * 7919 %% "
            + keys
            + ") * interval '1 second'";
    String insert =
        "INSERT INTO $.%s SELECT n, 'Stock item number ' || n, 'Brand ' || n %% 97, 'Colour ' || (n"
            + " + v) %% 31, n %% 30, 1 + n %% 24, n %% 2 = 0, 15, 1 + n %% 500 + v * 0.25, n %% 900"
            + " * 0.01, n %% 50 || ' mm', 8700000000000 + n, %s, %s FROM generate_series(1, %d) n,"
            + " generate_series(%d, %d) v ORDER BY 13";
    db.withoutVersioning(
        Sandbox.Temporal.named("items"),
        () ->
            db.execute(
                insert.formatted(
                    "items_history", from.formatted(0), from.formatted(1), keys, 0, VERSIONS - 2),
                insert.formatted(
                    "items", from.formatted(0), "'9999-12-31'", keys, VERSIONS - 1, VERSIONS - 1)));
    db.createTemporal("colours", "colour nvarchar(20) NOT NULL, label nvarchar(20)", "colour");
    db.withoutVersioning(
        Sandbox.Temporal.named("colours"),
        () ->
            db.execute(
                "INSERT INTO $.colours SELECT DISTINCT colour, upper(colour), date '2019-01-01',"
                    + " date '9999-12-31' FROM "
                    + ALL_VERSIONS
                    + " v"));
    db.execute("VACUUM $.items, $.items_history", "CHECKPOINT");
  }

  void requireWholeHistoryIn(String dimension) {
    String shape = "SELECT " + COLUMNS + ", valid_from, LEAST(valid_to, '9999-01-01') FROM ";
    require(db.sql().count(dimension) == versions(), dimension + " has the wrong number of rows");
    require(
        db.sql().count("(" + shape + ALL_VERSIONS + " v EXCEPT " + shape + dimension + ") missing")
            == 0,
        dimension + " differs from the source's history");
  }

  void requireCurrentRowsIn(String mirror) {
    require(
        db.sql().count(mirror + " m JOIN $.items i ON i.id = m.id AND i.price = m.price") == keys,
        mirror + " differs from the current table");
  }

  static void require(boolean condition, String failure) {
    if (!condition) {
      throw new IllegalStateException(failure);
    }
  }
}
