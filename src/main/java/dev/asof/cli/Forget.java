package dev.asof.cli;

import dev.asof.engine.Setting;
import dev.asof.sink.table.Erasure;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "forget",
    header = "Erases columns of one key from every version in the warehouse, for good.",
    description =
        "The rows and their surrogate keys stay. The sink blanks those columns in every later or"
            + " replayed event of the key. The source and the topics are not touched. Needs the"
            + " config of each sink that holds the key.")
final class Forget extends Task {
  @Parameters(paramLabel = "KEY", description = "The business key, as in 7, or region=EU,id=7.")
  private String key = "";

  @Option(
      names = "--columns",
      required = true,
      paramLabel = "NAMES",
      description = "What to erase, with commas between the names.")
  private List<String> columns = new ArrayList<>();

  @Option(
      names = "--table",
      paramLabel = "TABLE",
      description =
          "Whose key it is; every table of the same topic is erased too. Needed unless there is one"
              + " topic. Repeat it for tables that share the key.")
  private List<String> tables = new ArrayList<>();

  @Override
  int run(Deployment deployment) throws SQLException, IOException {
    List<String> names = Setting.names(String.join(",", columns));
    List<String> topics =
        deployment.targets(tables).stream()
            .map(target -> target.dimension().topic())
            .distinct()
            .toList();
    if (tables.isEmpty() && topics.size() > 1) {
      throw new IllegalArgumentException("Say whose key it is with --table.");
    }
    List<Erasure> erasures = new ArrayList<>();
    long rows = 0;
    for (Deployment.Target target : deployment.targets(List.of())) {
      if (topics.contains(target.dimension().topic()) && target.dimension().exists()) {
        Erasure erasure = new Erasure(target.dimension(), key, names);
        erasures.add(erasure);
        rows += erasure.rows();
      }
    }
    if (rows == 0) {
      throw new IllegalArgumentException("No row has that key, so nothing was erased.");
    }
    for (String name : names) {
      if (erasures.stream().noneMatch(erasure -> erasure.matched().contains(name))) {
        throw new IllegalArgumentException(
            "No table has a column " + name + ", so nothing was erased.");
      }
    }
    try (Output output = output(List.of("table", "rows", "erased"))) {
      for (Erasure erasure : erasures) {
        if (!erasure.columns().isEmpty()) {
          output.row(
              erasure.table().toString(), erasure.run(), String.join(", ", erasure.columns()));
        }
      }
    }
    return 0;
  }
}
