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
  private final Session session;
  private final TableSettings settings;
  private final TableName name;
  private final ProgressTable progressTable;
  private @Nullable LoadAudit audit;
  private @Nullable Instant completeThrough;

  public TableWriter(Session session, TableSettings settings) throws SQLException {
    this.session = session;
    this.settings = settings;
    name = TableCheck.locate(session, settings);
    progressTable = new ProgressTable(session, name);
  }

  public TableName name() {
    return name;
  }

  /** As of the last write. */
  public @Nullable Instant completeThrough() {
    return completeThrough;
  }

  /** What is stored of the table's feed, read without its lock. */
  public Optional<Progress> progress() throws SQLException {
    return progressTable.peek();
  }

  /** A bad record is passed on after the others of its transaction have been committed. */
  public void write(Batch batch, Consumer<Rejection> rejections) throws SQLException {
    if (audit == null) {
      boolean exists = session.catalog().describe(name).isPresent();
      if (batch.events.isEmpty() && !exists && progress().isEmpty()) {
        return;
      }
      prepare(exists);
    }
    write(batch.events, batch, rejections);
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

  /** Finds a refused row by halving, so that its neighbours are still written in bulk. */
  private void write(List<Incoming> events, Batch batch, Consumer<Rejection> rejections)
      throws SQLException {
    List<Rejection> rejected;
    try {
      rejected = session.inTransaction(() -> transaction(events, batch));
    } catch (SQLException e) {
      Failure failure = session.engine().classify(e);
      if (failure.cause() != Failure.Cause.BAD_DATA || events.isEmpty()) {
        throw e;
      }
      int half = (events.size() + 1) / 2;
      if (events.size() == 1) {
        rejections.accept(new Rejection(events.get(0).record(), failure.message()));
      } else {
        write(events.subList(0, half), new Batch(), rejections);
      }
      write(events.subList(half, events.size()), batch, rejections);
      return;
    }
    rejected.forEach(rejections);
  }

  private List<Rejection> transaction(List<Incoming> events, Batch batch) throws SQLException {
    LoadAudit loads = Objects.requireNonNull(audit);
    Progress progress = progressTable.lock();
    List<Rejection> rejected =
        new TableTransaction(session, name, settings, progress, loads).write(events);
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
