package dev.asof.sink.table;

import dev.asof.engine.Column;
import dev.asof.engine.Problems;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import dev.asof.engine.Table;
import dev.asof.engine.TableName;
import dev.asof.event.ChangeType;
import dev.asof.sink.history.Event;
import dev.asof.sink.input.HistoryMode;
import dev.asof.sink.input.Incoming;
import dev.asof.sink.input.Shape;
import dev.asof.sink.progress.Progress;
import dev.asof.sink.progress.Receipt;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The work of one transaction on one table, whose lock is held. */
final class TableTransaction {
  private static final Logger LOG = LoggerFactory.getLogger(TableTransaction.class);

  /**
   * Rows are never deleted, so half as many as were counted before means that the table was
   * emptied. The rest may be unknown members.
   */
  private static final int ROWS_COUNTED = 100;

  private final Session session;
  private final TableName name;
  private final TableSettings settings;
  private final Progress progress;
  private final TableFacts facts;
  private final Ddl ddl;
  private final LoadAudit audit;

  TableTransaction(
      Session session,
      TableFacts facts,
      TableSettings settings,
      Progress progress,
      LoadAudit audit) {
    this.facts = facts;
    this.audit = audit;
    this.session = session;
    name = facts.name();
    this.settings = settings;
    this.progress = progress;

    ddl = new Ddl(session, name, settings);
  }

  /** Writes the events that fit, and gives the others. */
  List<Rejection> write(List<Incoming> events) throws SQLException {
    if (events.isEmpty()) {
      checkIdentity(facts.id());
      return List.of();
    }
    Optional<Table> found = facts.table();
    checkIdentity(found.map(Table::id).orElse(""));
    Table table = found.isPresent() ? found.get() : create(events);
    Set<Shape> shapes = new LinkedHashSet<>();
    events.forEach(event -> shapes.add(event.shape()));
    while (true) {
      Layout layout = fit(table, shapes, events);
      Converter converter = new Converter(layout);
      List<Rejection> rejected = new ArrayList<>();
      List<Event> converted = new ArrayList<>(events.size());
      List<Receipt> receipts = new ArrayList<>(events.size());
      Instant ignoreBefore = settings.instant(TableSettings.IGNORE_BEFORE);
      for (Incoming event : events) {
        try {
          Receipt receipt = Receipt.of(event.record());
          if (ignoreBefore == null
              || event.events().stream()
                  .noneMatch(one -> one.stamp().at().isBefore(ignoreBefore))) {
            converter.convert(event, converted);
          }
          if (receipt != null) {
            receipts.add(receipt);
          }
        } catch (DataException e) {
          rejected.add(new Rejection(event.record(), String.valueOf(e.getMessage())));
        }
      }
      if (evolves() && ddl.widen(converter.outgrown(), new HashSet<>(layout.key()))) {
        facts.noteAlteration();
        table = describe();
        continue;
      }
      apply(layout, converted);
      receipts.forEach(receipt -> progress.receipts.add(receipt.serial(), receipt.follows()));
      return rejected;
    }
  }

  /** Gets the table ready to be mended by events of one shape. */
  Layout open(Shape shape) throws SQLException {
    Table table = describe();
    checkIdentity(table.id());
    Layout layout = fit(table, Set.of(shape), List.of());
    adopt(layout, History.of(session, layout));
    return layout;
  }

  /**
   * A bitemporal row cannot be amended without its statement, so those go only with the last row.
   */
  private void dropMemory(boolean noRowIsLeft) throws SQLException {
    new MarkTable(session, name).table().drop();
    if (noRowIsLeft) {
      new StatementTable(session, name).table().drop();
    }
  }

  /** What was remembered of a table must not outlive its rows. */
  private void checkIdentity(String id) throws SQLException {
    boolean replaced = !progress.tableId.isEmpty() && !id.equals(progress.tableId);
    int rows = id.isEmpty() ? 0 : countRows();
    if (replaced || (progress.leastRows > 0 && rows <= progress.leastRows / 2)) {
      LOG.warn(
          "{} has been dropped, replaced or emptied, so its progress starts again. Rewind the"
              + " connector's offsets to rebuild it.",
          name);
      dropMemory(replaced || rows == 0);
      progress.forgetRows();
      progress.created &= !replaced;
    }
    progress.tableId = id;
    progress.leastRows = rows;
  }

  private int countRows() throws SQLException {
    return session.one(
        Sql.format(
            "SELECT COUNT(*) FROM (SELECT 1 AS one FROM %s ORDER BY (SELECT NULL)"
                + " OFFSET 0 ROWS FETCH NEXT %s ROWS ONLY) x",
            session.dialect().quote(name), ROWS_COUNTED),
        row -> row.getInt(1));
  }

  private Table create(List<Incoming> events) throws SQLException {
    if (!settings.getBoolean(TableSettings.AUTO_CREATE)) {
      throw new ConnectException(TableCheck.missing(name, settings));
    }
    dropMemory(true);
    facts.noteAlteration();
    ddl.create(events);
    Table table = describe();
    progress.tableId = table.id();
    progress.created = true;
    return table;
  }

  /** Matches the events to the table, adding columns where allowed; or lists every mismatch. */
  private Layout fit(Table table, Set<Shape> shapes, List<Incoming> events) throws SQLException {
    Problems problems = new Problems();
    Layout layout = new Layout(table, settings, progress, shapes, problems);
    if (problems.isEmpty() && evolves() && ddl.add(layout.missing(), events)) {
      facts.noteAlteration();
      return fit(describe(), shapes, events);
    }
    for (Matching.Want want : layout.missing()) {
      // A schemaless field that has only been NULL loses nothing by having no column yet.
      if (want.field().reader() != null
          || want.field().use().isInstant()
          || Ddl.inferred(want, events) != null) {
        String remedy =
            evolves() || want.key() ? "" : ", and " + TableSettings.AUTO_EVOLVE + " is off";
        problems.add(
            TableSettings.MAPPING, Matching.describe(want, table, "has no column" + remedy));
      }
    }
    if (events.isEmpty()
        || events.stream()
            .anyMatch(
                event ->
                    event.type() != ChangeType.DELETE && layout.matching(event.shape()) != null)) {
      layout.checkWhole(problems);
      layout.checkNames(evolves(), problems);
    }
    if (problems.isEmpty() && progress.keyColumns.isEmpty() && !progress.created) {
      TableCheck.checkOpenEnd(session, layout, problems);
    }
    problems.throwIfAny();
    return layout;
  }

  private void apply(Layout layout, List<Event> events) throws SQLException {
    if (events.isEmpty() && !facts.wasAltered()) {
      return;
    }
    History history = History.of(session, layout);
    adopt(layout, history);
    if (!events.isEmpty()) {
      StagedKeys keys =
          StagedKeys.stage(
              session, layout.key(), KeyWork.group(events, layout.key().size()), history.bounds());
      new ForgottenTable(session, name).erase(layout, keys);
      progress.leastRows = Math.min(ROWS_COUNTED, progress.leastRows + history.apply(keys));
    }
  }

  private void adopt(Layout layout, History history) throws SQLException {
    boolean first = progress.keyColumns.isEmpty();
    // Statements hold values, so their table must also follow what others do to the columns.
    if (first || facts.wasAltered() || settings.mode() == HistoryMode.BITEMPORAL) {
      history.prepare();
    }
    if (facts.isIndexedOn(layout.key())) {
      session.engine().loader(session).expectIndexes();
      layout.setOwnIndex(progress.created);
    } else if (first) {
      LOG.warn(
          "{} has no index on its business key, so every batch scans it. Add one on ({}).",
          name,
          session.dialect().columnList(layout.key()));
    }
    progress.keyColumns = layout.key().stream().map(Column::name).toList();
    progress.dataColumns = layout.names();
    layout.bookkeeping().useLoadKey(audit.openLoad(progress));
  }

  private boolean evolves() {
    return settings.evolves(progress.created);
  }

  private Table describe() throws SQLException {
    return facts.table().orElseThrow();
  }
}
