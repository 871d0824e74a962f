package dev.asof.testing;

import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;

/** What a table's history means, worked out from its definition and with none of AsOf's code. */
public final class Oracle {
  /** A key takes values at an instant; null values mean that it is gone. */
  public record Step(LocalDateTime at, List<Object> values) {}

  private Oracle() {}

  /** Each key's steps, from a table whose first column is a whole-number key. */
  public static Map<Long, List<Step>> steps(Client sql, String table, String columns) {
    Map<Long, List<List<Object>>> versions = new TreeMap<>();
    for (String name : List.of(table, table + "_history")) {
      sql.forEach(
          "SELECT valid_from, valid_to, "
              + columns
              + " FROM "
              + name
              + " WHERE valid_from < valid_to",
          row -> versions.computeIfAbsent((Long) row.get(2), key -> new ArrayList<>()).add(row));
    }
    Map<Long, List<Step>> steps = new TreeMap<>();
    versions.forEach((key, rows) -> steps.put(key, steps(rows)));
    return steps;
  }

  private static List<Step> steps(List<List<Object>> rows) {
    TreeSet<LocalDateTime> instants = new TreeSet<>();
    rows.forEach(row -> instants.addAll(List.of(from(row), to(row))));
    instants.removeIf(instant -> instant.getYear() == 9999);
    List<Step> steps = new ArrayList<>();
    List<Object> shown = null;
    for (LocalDateTime at : instants) {
      List<Object> winner =
          rows.stream()
              .filter(row -> !from(row).isAfter(at) && to(row).isAfter(at))
              .max(Comparator.comparing(Oracle::from).thenComparing(Oracle::to))
              .orElse(null);
      if (winner != shown) {
        steps.add(new Step(at, winner == null ? null : winner.subList(2, winner.size())));
      }
      shown = winner;
    }
    return steps;
  }

  /** The steps that a dimension's rows show, after checking that no two overlap. */
  public static Map<Long, List<Step>> dimension(Client sql, String query) {
    Map<Long, List<List<Object>>> rows = new TreeMap<>();
    sql.forEach(
        query, row -> rows.computeIfAbsent((Long) row.get(2), key -> new ArrayList<>()).add(row));
    Map<Long, List<Step>> steps = new TreeMap<>();
    rows.forEach(
        (key, own) -> {
          own.sort(Comparator.comparing(Oracle::from).thenComparing(Oracle::to));
          for (int i = 1; i < own.size(); i++) {
            if (to(own.get(i - 1)).isAfter(from(own.get(i)))) {
              throw new AssertionError("Rows of key " + key + " overlap: " + own);
            }
          }
          steps.put(key, steps(own));
        });
    return steps;
  }

  /** Leaves out the steps that change no value, as a Type-2 dimension does. */
  public static Map<Long, List<Step>> withoutNoOps(Map<Long, List<Step>> steps) {
    Map<Long, List<Step>> kept = new TreeMap<>();
    steps.forEach(
        (key, all) -> {
          List<Step> changes = new ArrayList<>();
          for (Step step : all) {
            if (changes.isEmpty()
                || step.values == null
                || !step.values.equals(changes.get(changes.size() - 1).values)) {
              changes.add(step);
            }
          }
          kept.put(key, changes);
        });
    return kept;
  }

  private static LocalDateTime from(List<Object> row) {
    return (LocalDateTime) row.get(0);
  }

  private static LocalDateTime to(List<Object> row) {
    return (LocalDateTime) row.get(1);
  }
}
