package dev.asof.sink.table;

import dev.asof.engine.Session;
import dev.asof.event.DataType;
import dev.asof.event.Kind;
import dev.asof.event.Times;
import dev.asof.sink.history.Difference;
import dev.asof.sink.history.Plan;
import dev.asof.sink.history.Planner;
import dev.asof.sink.history.Range;
import dev.asof.sink.history.Rules;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes a Type-2 dimension's keys through the {@link Planner}. */
final class Type2History implements History {
  private final Session session;
  private final Layout layout;
  private final Rules rules;
  private final RowStore rows;
  private final MarkTable marks;

  Type2History(Session session, Layout layout) {
    this.session = session;
    this.layout = layout;
    rules = layout.rules();
    rows = new RowStore(session, layout);
    marks = new MarkTable(session, layout.table().name());
  }

  @Override
  public void prepare() throws SQLException {
    marks.table().match(layout.key(), layout.key());
  }

  /**
   * The stored end of a row that lasts just until a key's earliest event, and the earliest mark
   * that matters to it.
   */
  @Override
  public List<StagedKeys.Bound> bounds() {
    Validity validity = layout.bookkeeping().validity();
    return rules.needsWholeHistory()
        ? List.of()
        : List.of(
            new StagedKeys.Bound(
                layout.bookkeeping().required(Role.VALID_TO).type(),
                work -> validity.storedTo(validity.tick(work.earliest()))),
            new StagedKeys.Bound(
                session.dialect().typeFor(DataType.of(Kind.INT64)),
                work -> Times.ticks(validity.earliestMarkFor(validity.tick(work.earliest())))));
  }

  @Override
  public int apply(StagedKeys keys) throws SQLException {
    boolean whole = rules.needsWholeHistory();
    rows.load(keys, whole ? "" : keys.bound(0));
    marks.load(layout, keys, whole ? "" : "d.asof_at >= " + keys.bound(1));
    return write(keys, work -> Planner.plan(rules, work.rows, work.marks, work.events));
  }

  @Override
  public void load(StagedKeys keys) throws SQLException {
    rows.load(keys, "");
    if (marks.table().exists()) {
      marks.load(layout, keys, "");
    }
  }

  @Override
  public @Nullable Difference compare(KeyWork work, Range range) {
    Plan plan = mending(work, range);
    if (!plan.changesRows()) {
      return null;
    }
    Difference first = Objects.requireNonNull(Difference.of(work.rows, plan, layout.names()));
    Difference overlap = Difference.overlap(work.rows, range);
    return overlap == null
        ? first
        : new Difference(Times.min(first.at(), overlap.at()), overlap.text());
  }

  @Override
  public void mend(StagedKeys keys, Range range) throws SQLException {
    marks.delete(keys, Objects.requireNonNullElse(range.from(), Times.FIRST), range.until());
    write(keys, work -> mending(work, range));
  }

  private Plan mending(KeyWork work, Range range) {
    return RowStore.withFlags(
        Planner.mend(rules, work.rows, work.marks, work.events, range), work, range);
  }

  private int write(StagedKeys keys, Function<KeyWork, Plan> planner) throws SQLException {
    List<Plan> plans = new ArrayList<>(keys.works().size());
    List<@Nullable Object[]> newMarks = new ArrayList<>();
    for (KeyWork work : keys.works()) {
      Plan plan = planner.apply(work);
      plans.add(plan);
      plan.marks().forEach(mark -> newMarks.add(marks.row(layout, work, mark)));
    }
    int inserted = rows.write(plans);
    marks.table().insert(layout.key(), newMarks);
    return inserted;
  }
}
