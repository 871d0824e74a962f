package dev.asof.worker;

import dev.asof.testing.Checkout;
import dev.asof.testing.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Loads the starting rows of Microsoft's sample from CSV files that are named after its tables. */
final class SampleFiles {
  private static final Pattern CELL = Pattern.compile("(?:^|,)(?:\"((?:[^\"]|\"\")*)\"|([^,]*))");

  private SampleFiles() {}

  static void load(Sandbox db, Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.filter(path -> path.toString().endsWith(".csv")).toList()) {
        List<String> lines = Checkout.read(file.toString()).lines().toList();
        List<String> columns = List.of(lines.get(0).split(","));
        db.loadVersions(
            file.getFileName().toString().replace(".csv", "").toLowerCase(Locale.ROOT),
            lines.get(0),
            lines.stream()
                .skip(1)
                .map(line -> literals(line, columns) + ", '2020-01-01', NULL")
                .toList());
      }
    }
    // The files have no customers or suppliers.
    db.execute(
        "INSERT INTO $.Customers (CustomerID, CustomerName, BillToCustomerID, CustomerCategoryID,"
            + " PrimaryContactPersonID, DeliveryPostalCode) SELECT PersonID, CONCAT('Customer ',"
            + " PersonID), 1, 1 + PersonID % 3, PersonID, '1' FROM $.People",
        "INSERT INTO $.Suppliers (SupplierID, SupplierName, SupplierCategoryID,"
            + " PrimaryContactPersonID, PaymentDays, DeliveryPostalCode) SELECT PersonID,"
            + " CONCAT('Supplier ', PersonID), 1, PersonID, 30, '1' FROM $.People");
  }

  private static String literals(String line, List<String> columns) {
    List<String> literals = new ArrayList<>();
    CELL.matcher(line)
        .results()
        .forEach(
            cell -> {
              String text =
                  cell.group(1) != null ? cell.group(1).replace("\"\"", "\"") : cell.group(2);
              boolean spatial = columns.get(literals.size()).equals("Location");
              literals.add(
                  text.isEmpty()
                      ? "NULL"
                      : (spatial
                          ? "CAST(0x" + text + " AS geography)"
                          : "N'" + text.replace("'", "''") + "'"));
            });
    return String.join(", ", literals);
  }
}
