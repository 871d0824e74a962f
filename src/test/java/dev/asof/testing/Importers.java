package dev.asof.testing;

import dev.asof.testing.Oracle.Step;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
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

  private static final List<String> CHANGES =
      List.of(
          "UPDATE $.Colors SET ColorName = 'Colour %2$d' WHERE ColorID = 1 + %1$d %% 12",
          "UPDATE $.PackageTypes SET PackageTypeName = 'Pack %2$d' WHERE PackageTypeID = 1 + %1$d"
              + " %% 7",
          "UPDATE $.StockItems SET UnitPrice = %2$d, ColorID = NULLIF(%2$d %% 4, 0), Photo = 0x0102"
              + " WHERE StockItemID %% 20 = %1$d",
          "DELETE FROM $.StockItems WHERE StockItemID = %1$d + 1",
          "UPDATE $.People SET FullName = 'Name %2$d', IsEmployee = CAST(%2$d %% 2 AS bit) WHERE"
              + " PersonID = %1$d + 1",
          "UPDATE $.Countries SET CountryName = 'Land %2$d' WHERE CountryID IN (1 + %1$d %% 3,"
              + " 230)",
          "UPDATE $.StateProvinces SET CountryID = 1 + %2$d %% 3 WHERE StateProvinceID = 1 + %1$d"
              + " %% 10",
          "UPDATE $.Cities SET LatestRecordedPopulation = NULLIF(%2$d %% 3, 0) WHERE CityID %% 20 ="
              + " %1$d",
          "UPDATE $.Customers SET CustomerName = 'Shop %2$d', BuyingGroupID = NULLIF(%2$d %% 3, 0)"
              + " WHERE CustomerID %% 20 = %1$d",
          "UPDATE $.CustomerCategories SET CustomerCategoryName = 'Kind %2$d' WHERE"
              + " CustomerCategoryID = 1 + %1$d %% 3",
          "UPDATE $.Suppliers SET PaymentDays = %2$d WHERE SupplierID = 1 + %1$d %% 10",
          "UPDATE $.PaymentMethods SET PaymentMethodName = 'Way %2$d' WHERE PaymentMethodID = 1 +"
              + " %1$d %% 3",
          "UPDATE $.TransactionTypes SET TransactionTypeName = 'Type %2$d' WHERE TransactionTypeID"
              + " = 1 + %1$d %% 3");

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

  /** Changes every kind of table, so many times over. */
  public void change(Random random, int rounds) {
    for (int i = 0; i < rounds * CHANGES.size(); i++) {
      source.execute(
          CHANGES.get(i % CHANGES.size()).formatted(random.nextInt(20), random.nextInt(1_000)));
    }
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
