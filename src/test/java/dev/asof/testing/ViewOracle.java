package dev.asof.testing;

import dev.asof.testing.Oracle.Step;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The history of a SELECT, found the slow way: by running it as of every instant. */
public final class ViewOracle {
  private static final Pattern TABLE = Pattern.compile("\\$\\.(\\w+)");
  private static final DateTimeFormatter TEXT =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSS");

  private ViewOracle() {}

  /**
   * Each key's steps. The SELECT's first column is a whole-number key, and it names its tables as
   * {@code $.table alias}.
   *
   * @param keys the key columns of each temporal table; other tables are static
   */
  public static Map<Long, List<Step>> steps(
      Client sql, String select, Map<String, List<String>> keys) {
    TreeSet<LocalDateTime> instants = new TreeSet<>();
    TABLE
        .matcher(select)
        .results()
        .map(table -> table.group(1))
        .filter(keys::containsKey)
        .distinct()
        .forEach(
            table ->
                sql.forEach(
                    "SELECT DISTINCT valid_from, valid_to FROM " + versions(table) + " v",
                    row -> row.forEach(instant -> instants.add((LocalDateTime) instant))));
    instants.removeIf(instant -> instant.getYear() == 9999);
    Map<Long, List<Step>> steps = new TreeMap<>();
    Map<Long, List<Object>> previous = Map.of();
    for (LocalDateTime at : instants) {
      Map<Long, List<Object>> now = new HashMap<>();
      sql.forEach(asOf(select, at, keys), row -> now.put((Long) row.get(0), row));
      TreeSet<Long> all = new TreeSet<>(previous.keySet());
      all.addAll(now.keySet());
      for (Long key : all) {
        if (!Objects.equals(previous.get(key), now.get(key))) {
          steps.computeIfAbsent(key, k -> new ArrayList<>()).add(new Step(at, now.get(key)));
        }
      }
      previous = now;
    }
    return steps;
  }

  private static String asOf(String select, LocalDateTime at, Map<String, List<String>> keys) {
    String covers = "valid_from <= '%1$s' AND valid_to > '%1$s'".formatted(TEXT.format(at));
    return TABLE
        .matcher(select)
        .replaceAll(
            table ->
                Matcher.quoteReplacement(
                    keys.containsKey(table.group(1))
                        ? ("(SELECT * FROM (SELECT v.*, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY"
                                + " valid_from DESC) AS lateness FROM %s v WHERE %s) ranked WHERE"
                                + " lateness = 1)")
                            .formatted(
                                String.join(", ", keys.get(table.group(1))),
                                versions(table.group(1)),
                                covers)
                        : table.group()));
  }

  private static String versions(String table) {
    return "(SELECT * FROM $.%1$s UNION ALL SELECT * FROM $.%1$s_history)".formatted(table);
  }
}
