package dev.asof.testing;

import dev.asof.testing.Oracle.Step;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The shipped WideWorldImporters deployment, with each database's schemas folded into a sandbox.
 */
public final class Importers {
  private static final String FOLDER = "config/wide-world-importers/";
  private static final Pattern SCHEMA =
      Pattern.compile(
          "\\b(Application|Purchasing|Sales|Warehouse|Dimension|Integration|Sequences)\\.");
  private static final Pattern TABLE =
      Pattern.compile("(?s)CREATE TABLE \\$\\.(\\w+) \\((.*?),\\s+PRIMARY KEY \\((\\w+)\\)\\);");

  private final Sandbox source;
  private final Sandbox warehouse;
  private final Map<String, String> sourceConfig = Json.connectorConfig(FOLDER + "source.json");
  private final Map<String, String> sinkConfig = Json.connectorConfig(FOLDER + "sink.json");
  private final Map<String, List<String>> keys = new LinkedHashMap<>();

  /** Creates the tables, with no rows in the source. */
  public Importers(Sandbox source, Sandbox warehouse) {
    this.source = source;
    this.warehouse = warehouse;
    for (Matcher table = TABLE.matcher(script("sample/source.sql")); table.find(); ) {
      source.createTemporal(
          table.group(1).toLowerCase(Locale.ROOT), table.group(2), table.group(3));
      keys.put(table.group(1), List.of(table.group(3)));
    }
    run(warehouse, "sample/warehouse.sql");
    run(warehouse, "safe-cutoff.sql");
  }

  public Importers withGeneratedRows() {
    Client client = source.connect().begin();
    statements("sample/rows.sql").forEach(client::execute);
    client.commit();
    return this;
  }

  private static void run(Sandbox db, String file) {
    statements(file).forEach(db::execute);
  }

  private static List<String> statements(String file) {
    return List.of(script(file).strip().split(";\\s*"));
  }

  private static String script(String file) {
    return folded(Checkout.read(FOLDER + file).replaceAll("(?m)^--.*$", ""));
  }

  private static String folded(String sql) {
    return SCHEMA.matcher(sql).replaceAll("\\$.");
  }

  public List<String> views() {
    return List.of(sourceConfig.get("views").split(","));
  }

  public Map<String, String> sourceSettings() {
    Map<String, String> settings = new LinkedHashMap<>(sourceConfig);
    settings.replaceAll(
        (name, value) -> name.endsWith(".sql") ? source.inOwnSql(folded(value)) : value);
    return connected(settings, source);
  }

  public Map<String, String> sinkSettings() {
    Map<String, String> settings = new LinkedHashMap<>(sinkConfig);
    settings.replaceAll((name, value) -> folded(value).replace("$.", warehouse.schema() + "."));
    return connected(settings, warehouse);
  }

  private static Map<String, String> connected(Map<String, String> settings, Sandbox db) {
    settings.keySet().removeIf(name -> name.startsWith("connection."));
    settings.putAll(db.login().settings());
    return settings;
  }

  public String dimension(String view) {
    return folded(sinkConfig.get("topic.wwi." + view + ".table.name.format"));
  }

  /** What running the view's SELECT as of every instant gives. */
  public Map<Long, List<Step>> expected(String view) {
    return ViewOracle.steps(source.sql(), folded(sourceConfig.get("view." + view + ".sql")), keys);
  }

  /** What the dimension holds, less the unknown member. Its columns are in the view's order. */
  public Map<Long, List<Step>> stored(String view) {
    String table = dimension(view);
    Matcher definition =
        Pattern.compile("(?s)CREATE TABLE " + Pattern.quote(table) + " \\((.*?)\\[Valid From\\]")
            .matcher(script("sample/warehouse.sql"));
    definition.find();
    List<String> columns =
        Pattern.compile("\\[[^\\]]+\\]")
            .matcher(definition.group(1))
            .results()
            .map(name -> name.group())
            .collect(Collectors.toCollection(ArrayList::new));
    String surrogate = columns.remove(0);
    return Oracle.dimension(
        warehouse.sql(),
        "SELECT [Valid From], [Valid To], %s FROM %s WHERE %s <> 0"
            .formatted(String.join(", ", columns), table, surrogate));
  }
}
