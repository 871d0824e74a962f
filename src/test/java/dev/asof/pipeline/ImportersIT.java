package dev.asof.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.asof.sink.DimensionSinkConnector;
import dev.asof.source.TemporalSourceConnector;
import dev.asof.testing.Client;
import dev.asof.testing.Contract;
import dev.asof.testing.Importers;
import dev.asof.testing.SinkRun;
import dev.asof.testing.SourceRun;
import dev.asof.testing.Validation;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The shipped WideWorldImporters deployment, and the faults of the load that it replaces. */
class ImportersIT extends Contract {
  private Importers wwi;
  private SourceRun source;
  private SinkRun sink;

  @BeforeEach
  void deploy() {
    wwi = new Importers(db, db);
    source =
        closing(new SourceRun(wwi.sourceSettings()))
            .with("poll.interval.ms", "100")
            .with("heartbeat.interval.ms", "300");
    Map<String, String> settings = wwi.sinkSettings();
    settings.put("topics.regex", "");
    sink = closing(new SinkRun(settings));
  }

  private List<SourceRecord> untilNow() {
    List<SourceRecord> records = new ArrayList<>();
    source.pass(db.now(), records::add);
    return records;
  }

  private void load() {
    sink.write(untilNow());
  }

  private void start() {
    wwi.withGeneratedRows();
    source.start();
    load();
  }

  @Test
  void allSevenDimensionsMatchTheOracle() {
    assertThat(Validation.errors(new TemporalSourceConnector(), source.settings)).isEmpty();
    assertThat(Validation.errors(new DimensionSinkConnector(), sink.settings)).isEmpty();
    Random random = new Random(5);
    wwi.withGeneratedRows();
    wwi.change(random, 1);
    source.start();
    load();
    wwi.change(random, 2);
    load();

    assertThat(wwi.views())
        .hasSize(7)
        .allSatisfy(
            view -> assertThat(wwi.stored(view)).isNotEmpty().isEqualTo(wwi.expected(view)));
    assertThat(
            db.lines(
                "SELECT [City], [Valid From], [Lineage Key] FROM $.[City] WHERE [City Key] = 0"))
        .containsExactly("Unknown|2013-01-01T00:00|0");
  }

  @Test
  void deletedRowAndFormerEmployeeAreClosed() {
    start();
    db.execute(
        "DELETE FROM $.StockItems WHERE StockItemID = 1",
        "UPDATE $.People SET IsEmployee = '0' WHERE PersonID = 1");
    load();

    assertThat(
            db.sql().value("SELECT [Valid To] FROM $.[Stock Item] WHERE [WWI Stock Item ID] = 1"))
        .isEqualTo(db.sql().value("SELECT valid_to FROM $.StockItems_history"));
    assertThat(db.sql().value("SELECT [Valid To] FROM $.[Employee] WHERE [WWI Employee ID] = 1"))
        .isEqualTo(db.sql().value("SELECT valid_to FROM $.People_history"));
  }

  @Test
  void renamedColourPackageAndContactAreNewVersions() {
    start();
    db.execute(
        "UPDATE $.Colors SET ColorName = 'Crimson' WHERE ColorID = 1",
        "UPDATE $.People SET FullName = 'Renamed' WHERE PersonID = 2");
    load();
    db.execute("UPDATE $.PackageTypes SET PackageTypeName = 'Sack' WHERE PackageTypeID = 2");
    load();

    assertThat(
            db.lines(
                "SELECT [Color], [Selling Package] FROM $.[Stock Item] WHERE [WWI Stock Item ID] ="
                    + " 1 ORDER BY [Valid From]"))
        .containsExactly("Red|Bag", "Crimson|Bag", "Crimson|Sack");
    assertThat(
            db.lines(
                "SELECT [Primary Contact] FROM $.[Supplier] WHERE [WWI Supplier ID] = 1 ORDER BY"
                    + " [Valid From]"))
        .containsExactly("Person 2", "Renamed");
  }

  @Test
  void categoryAndBuyingGroupChangesCarryTheirOwnInstants() {
    start();
    db.execute(
        "UPDATE $.CustomerCategories SET CustomerCategoryName = 'Trade' WHERE CustomerCategoryID ="
            + " 2");
    load();
    db.execute("UPDATE $.BuyingGroups SET BuyingGroupName = 'Guild' WHERE BuyingGroupID = 1");
    load();

    assertThat(
            db.lines(
                "SELECT [Valid From] FROM $.[Customer] WHERE [WWI Customer ID] = 1 AND [Category] ="
                    + " 'Trade' ORDER BY 1"))
        .isEqualTo(
            db.lines(
                "SELECT valid_to FROM $.CustomerCategories_history UNION SELECT valid_to FROM"
                    + " $.BuyingGroups_history ORDER BY 1"));
  }

  @Test
  void changeToNoDimensionColumnAddsNoVersion() {
    start();
    db.execute(
        "UPDATE $.StockItems SET MarketingComments = 'New'",
        "UPDATE $.Customers SET CreditLimit = 5");
    load();

    assertThat(db.sql().count("$.[Stock Item]") + db.sql().count("$.[Customer]"))
        .isEqualTo(201 + 41);
  }

  @Test
  void transactionThatCommitsAfterTheCutoffWasReadIsLoaded() {
    start();
    Client late =
        db.connect()
            .begin()
            .execute(
                "INSERT INTO $.PaymentMethods (PaymentMethodID, PaymentMethodName) VALUES (9,"
                    + " 'Late')");
    for (int i = 0; i < 30; i++) {
      sink.write(source.next());
    }
    Object cutoff = db.sql().value("SELECT MAX([Cutoff Time]) FROM $.[ETL Cutoff]");
    late.commit();
    load();

    assertThat(
            (LocalDateTime)
                db.sql()
                    .value(
                        "SELECT [Valid From] FROM $.[Payment Method] WHERE [Payment Method] ="
                            + " 'Late'"))
        .isAfter((LocalDateTime) cutoff);
  }

  @Test
  void lineageHasOneRowForEachIntervalNotEachBatch() {
    start();
    String rename =
        "UPDATE $.PaymentMethods SET PaymentMethodName = '%s' WHERE PaymentMethodID = 1";
    db.execute(rename.formatted("Second"));
    load();
    String lineage =
        "SELECT COUNT(*) FROM $.[Payment Method] d JOIN $.Lineage l ON l.[Lineage Key] = d.[Lineage"
            + " Key] WHERE l.[Table Name] = 'Payment Method' AND l.[Was Successful] = '1' AND"
            + " l.[Data Load Completed] >= l.[Data Load Started] GROUP BY l.[Lineage Key] ORDER BY"
            + " l.[Lineage Key]";
    assertThat(db.lines(lineage)).containsExactly("4");
    assertThat(
            db.sql()
                .count(
                    "$.Lineage l JOIN $.[ETL Cutoff] c ON c.[Table Name] = l.[Table Name] AND"
                        + " c.[Cutoff Time] = l.[Source System Cutoff Time]"))
        .isEqualTo(7);

    sink.close();
    sink.with("load.log.interval.ms", "1");
    db.execute(rename.formatted("Third"));
    load();
    assertThat(db.lines(lineage)).containsExactly("4", "1");
  }

  @Test
  void factLoadWaitsForALaggingDimension() {
    start();
    db.execute(
        "CREATE TABLE $.sales (item int, sold datetime2(7))",
        "CREATE TABLE $.facts (item_key int)",
        "INSERT INTO $.StockItems (StockItemID, StockItemName, UnitPackageID, OuterPackageID,"
            + " LeadTimeDays, QuantityPerOuter, IsChillerStock, TaxRate, UnitPrice,"
            + " TypicalWeightPerUnit) VALUES (900, 'New', 1, 1, 1, 1, '0', 0, 1, 1)",
        "INSERT INTO $.sales VALUES (900, SYSUTCDATETIME())");
    String loadFacts =
        """
        INSERT INTO $.facts
        SELECT COALESCE(d.[Stock Item Key], 0) FROM $.sales s
        LEFT JOIN $.[Stock Item] d
          ON d.[WWI Stock Item ID] = s.item AND d.[Valid From] <= s.sold AND s.sold < d.[Valid To]
        WHERE s.sold <= (SELECT [Cutoff Time] FROM $.[Safe Fact Cutoff])\
        """;
    List<SourceRecord> records = untilNow();

    sink.write(
        records.stream().filter(record -> !record.topic().equals("wwi.stock_item")).toList());
    db.execute(loadFacts);
    assertThat(db.sql().count("$.facts")).isZero();

    sink.write(records);
    db.execute(loadFacts);
    assertThat(
            db.lines(
                "SELECT d.[Stock Item] FROM $.facts f JOIN $.[Stock Item] d ON d.[Stock Item Key] ="
                    + " f.item_key"))
        .containsExactly("New");
  }

  @Test
  void cutOverFromAnotherLoaderKeepsItsRows() {
    wwi.withGeneratedRows();
    db.execute(
        "INSERT INTO $.[Payment Method] VALUES (901, 1, 'Cash', '2013-01-01', '9999-12-31"
            + " 23:59:59.999999', 5), (902, 2, 'Stale', '2013-01-01', '9999-12-31 23:59:59.999999',"
            + " 5)");
    String instant = db.now().toString();
    source.with("start.from", instant).start();
    sink.with("take.over.at", instant);
    load();

    assertThat(
            db.lines(
                "SELECT [WWI Payment Method ID], [Payment Method], [Payment Method Key] / 900 FROM"
                    + " $.[Payment Method] WHERE [Payment Method Key] > 0 ORDER BY 1, [Valid"
                    + " From]"))
        .containsExactly("1|Cash|1", "2|Stale|1", "2|Card|0", "3|Transfer|0");
  }
}
