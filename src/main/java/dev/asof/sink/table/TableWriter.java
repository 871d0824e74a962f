package dev.asof.sink.table;

import dev.asof.engine.Failure;
import dev.asof.engine.Problems;
import dev.asof.engine.Session;
import dev.asof.engine.TableName;
import dev.asof.sink.input.Incoming;
import dev.asof.sink.progress.Progress;
import dev.asof.sink.progress.ProgressTable;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes one table's batches, each in one transaction unless the server refuses a row of it. */
public final class TableWriter {
  /** Goes with each part of a batch but the last, which carries its offsets and heartbeats. */
  private static final Batch PART = new Batch();

  private final Session session;
  private final TableSettings settings;
  private final TableName name;
  private final ProgressTable progressTable;
  private TableFacts facts;
  private @Nullable LoadAudit audit;
  private @Nullable Instant completeThrough;

  public TableWriter(Session session, TableSettings settings) throws SQLException {
    this.session = session;
    this.settings = settings;
    name = TableCheck.locate(session, settings);
    progressTable = new ProgressTable(session, name);
    facts = new TableFacts(session, name);
  }

  public TableName name() {
    return name;
  }

  /** What is stored of the table's feed, read without its lock. */
  public Optional<Progress> progress() throws SQLException {
    return progressTable.peek();
  }

  /**
   * Gives complete-through. A bad record is passed on after the others of its transaction have been
   * committed.
   */
  public Optional<Instant> write(Batch batch, Consumer<Rejection> rejections) throws SQLException {
    if (audit == null) {
      boolean exists = session.catalog().describe(name).isPresent();
      if (batch.events.isEmpty() && !exists && progress().isEmpty()) {
        return Optional.empty();
      }
      prepare(exists);
    }
    facts = new TableFacts(session, name);
    write(batch.events, batch, rejections);
    return Optional.ofNullable(completeThrough);
  }

  private void prepare(boolean exists) throws SQLException {
    Problems problems = new Problems();
    TableCheck.checkAccess(session, name, settings, exists, problems);
    LoadAudit checked = new LoadAudit(session, name, settings, problems);
    problems.throwIfAny();
    progressTable.ensure();
    MarkTable marks = new MarkTable(session, name);

    Instant ignoreBefore = settings.instant(TableSettings.IGNORE_BEFORE);
    if (ignoreBefore != null && marks.table().exists()) {
      marks.prune(ignoreBefore);
    }
    audit = checked;
  }

  /** Says whether the server took the events at the first try. */
  private boolean write(List<Incoming> events, Batch batch, Consumer<Rejection> rejections)
      throws SQLException {
    try {
      session.inTransaction(() -> transaction(events, batch)).forEach(rejections);
      return true;
    } catch (SQLException e) {
      Failure failure = session.engine().classify(e);
      if (failure.cause() != Failure.Cause.BAD_DATA || events.isEmpty()) {
        throw e;
      }
      if (events.size() > 1) {
        halve(events, batch, rejections);
      } else {
        rejections.accept(new Rejection(events.get(0).record(), failure.message()));
        if (batch != PART) {
          write(List.of(), batch, rejections);
        }
      }
      return false;
    }
  }

  /** Finds the refused rows among some, so that their neighbours are still written in bulk. */
  private void halve(List<Incoming> events, Batch batch, Consumer<Rejection> rejections)
      throws SQLException {
    List<Incoming> second = events.subList((events.size() + 1) / 2, events.size());
    if (write(events.subList(0, events.size() - second.size()), PART, rejections)
        && second.size() > 1) {
      halve(second, batch, rejections);
    } else {
      write(second, batch, rejections);
    }
  }

  private List<Rejection> transaction(List<Incoming> events, Batch batch) throws SQLException {
    LoadAudit loads = Objects.requireNonNull(audit);
    Progress progress = progressTable.lock();
    List<Rejection> rejected =
        new TableTransaction(session, facts, settings, progress, loads).write(events);
    if (!batch.originalTopic.isEmpty() && !batch.originalTopic.equals(progress.topic)) {
      progress.topic = batch.originalTopic;
      progress.partitions.clear();
    }
    progress.partitions.putAll(batch.partitions);
    if (!progress.tableId.isEmpty()) {
      batch.heartbeats.forEach(progress.receipts::claim);
    }
    loads.record(progress);
    progressTable.save(progress);
    completeThrough = progress.receipts.completeThrough();
    return rejected;
  }
}
