package dev.asof.sink.table;

import dev.asof.engine.Column;
import dev.asof.engine.Problems;
import dev.asof.engine.Table;
import dev.asof.sink.history.Rules;
import dev.asof.sink.input.HistoryMode;
import dev.asof.sink.input.Loose;
import dev.asof.sink.input.Shape;
import dev.asof.sink.progress.Progress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How one batch's events fit a table. */
final class Layout {
  private final Table table;
  private final TableSettings settings;
  private final Bookkeeping bookkeeping;
  private final Map<Shape, Matching> matchings = new HashMap<>();
  private final List<Matching.Want> missing = new ArrayList<>();
  private final List<Column> key = new ArrayList<>();
  private final List<Column> data = new ArrayList<>();
  private boolean ownIndex;

  /** Adds a problem for each mismatch, other than fields that have no column. */
  Layout(
      Table table,
      TableSettings settings,
      Progress progress,
      Collection<Shape> shapes,
      Problems problems) {
    this.table = table;
    this.settings = settings;
    bookkeeping = new Bookkeeping(table, settings, problems);
    progress.keyColumns.forEach(name -> table.column(name).ifPresent(key::add));
    for (Shape shape : shapes) {
      Matching matching =
          new Matching(table, bookkeeping, Matching.wants(shape, settings), problems);
      if (key.isEmpty()) {
        key.addAll(matching.key());
      }
      boolean lacksKey = matching.missing().stream().anyMatch(Matching.Want::key);
      if (progress.keyColumns.isEmpty() || (!lacksKey && matching.key().equals(key))) {
        missing.addAll(matching.missing());
      }
      if (!lacksKey && matching.key().equals(key)) {
        matchings.put(shape, matching);
      }
    }
    data.addAll(key);
    for (Column column : table.columns()) {
      boolean filledBefore =
          progress.dataColumns.contains(column.name())
              && (!settings.isIgnored(column.name()) || holdsSpan(column))
              && !bookkeeping.fills(column)
              && column.supportedType() != null;
      if ((filledBefore || isFed(column)) && !key.contains(column)) {
        data.add(column);
      }
    }
  }

  boolean holdsSpan(Column column) {
    return settings.mode() == HistoryMode.BITEMPORAL
        && Loose.contains(
            List.of(
                settings.spanColumn(Shape.Use.SPAN_START), settings.spanColumn(Shape.Use.SPAN_END)),
            column.name());
  }

  /** The checks that need to know every field of a row. */
  void checkWhole(Problems problems) {
    for (Column column : table.columns()) {
      if (column.needsValue() && !data.contains(column) && !bookkeeping.fills(column)) {
        problems.add(
            TableSettings.MAPPING,
            "Column %s of %s is NOT NULL with no default, and nothing fills it. Name it in %s or %s."
                .formatted(
                    column.name(), table.name(), TableSettings.MAPPING, TableSettings.CONSTANTS));
      }
    }
    if (settings.mode() == HistoryMode.BITEMPORAL && surrogate() == null) {
      problems.add(
          TableSettings.HISTORY_MODE,
          "Bitemporal table %s needs a surrogate primary key that the server fills."
              .formatted(table.name()));
    }
    if (!table.primaryKey().isEmpty() && key.containsAll(table.primaryKey())) {
      problems.add(
          TableSettings.NAME_FORMAT,
          "The primary key of %s is the business key, so it can hold only one version of each."
              .formatted(table.name()));
    }
  }

  TableSettings settings() {
    return settings;
  }

  List<String> names() {
    return data.stream().map(Column::name).toList();
  }

  /** Whether a data column is filled by one of its shapes, and not only by earlier events. */
  boolean isFed(Column column) {
    return key.contains(column)
        || matchings.values().stream().anyMatch(m -> m.found().containsKey(column));
  }

  /** Leaves out the columns that the source no longer has, whose old values nothing can check. */
  Layout withoutUnfed() {
    if (settings.mode() != HistoryMode.BITEMPORAL) {
      data.removeIf(column -> !isFed(column));
    }
    return this;
  }

  /** Where a column is among the data columns; -1 if it is not. */
  int place(String name) {
    List<Column> found = Loose.matches(data, Column::name, name);
    return found.isEmpty() ? -1 : data.indexOf(found.get(0));
  }

  Table table() {
    return table;
  }

  Bookkeeping bookkeeping() {
    return bookkeeping;
  }

  List<Matching.Want> missing() {
    return missing;
  }

  List<Column> key() {
    return key;
  }

  /** The columns that events fill, the key first. */
  List<Column> data() {
    return data;
  }

  /** Null for a shape whose key is not the table's. */
  @Nullable Matching matching(Shape shape) {
    return matchings.get(shape);
  }

  /** The column that tells rows apart, if the table has one. */
  @Nullable Column surrogate() {
    List<Column> primary = table.primaryKey();
    boolean usable =
        primary.size() == 1
            && primary.get(0).supportedType() != null
            && !data.contains(primary.get(0))
            && !bookkeeping.fills(primary.get(0));
    return usable ? primary.get(0) : null;
  }

  /** Whether AsOf made the table, so that its rows do not overlap, and it is still indexed. */
  boolean hasOwnIndex() {
    return ownIndex;
  }

  void setOwnIndex(boolean ownIndex) {
    this.ownIndex = ownIndex;
  }

  Rules rules() {
    List<String> overwritten = settings.names(TableSettings.TYPE1);
    List<Integer> type1 = new ArrayList<>();
    for (int i = key.size(); i < data.size(); i++) {
      if (Loose.contains(overwritten, data.get(i).name())) {
        type1.add(i);
      }
    }
    Validity validity = bookkeeping.validity();
    return new Rules(
        validity::tick,
        validity.startOfTime(),
        validity.takeOver(),
        type1,
        settings.deletes(),
        bookkeeping.column(Role.VERSION) != null,
        validity.gapMillis() > 0);
  }

  /** A mistyped Type-1 name would silently version the column instead. */
  void checkNames(boolean evolving, Problems problems) {
    List<String> named = new ArrayList<>(settings.names(TableSettings.TYPE1));
    int type1Count = named.size();
    settings.pairs(TableSettings.MAPPING).forEach(pair -> named.add(pair.getValue()));
    for (int i = 0; i < named.size(); i++) {
      String setting = i < type1Count ? TableSettings.TYPE1 : TableSettings.MAPPING;
      boolean mayCome = evolving && i >= type1Count;
      if (!mayCome && Loose.matches(table.columns(), Column::name, named.get(i)).isEmpty()) {
        problems.add(
            setting,
            "%s names column %s, which %s does not have."
                .formatted(setting, named.get(i), table.name()));
      }
    }
  }
}
