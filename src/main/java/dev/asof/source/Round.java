package dev.asof.source;

import dev.asof.engine.Failure;
import dev.asof.engine.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One poll: brings each feed up to one watermark. A table that is locked holds up no other. */
final class Round {
  private static final Logger LOG = LoggerFactory.getLogger(Round.class);

  private record Step(Feed feed, Window window) {}

  private final Session session;
  private final Watermark.Level level;
  private final Outbox outbox;

  Round(Session session, Watermark.Level level, Outbox outbox) {
    this.session = session;
    this.level = level;
    this.outbox = outbox;
  }

  void run(List<Feed> feeds) throws SQLException {
    List<Step> perhaps = new ArrayList<>();
    List<Step> certain = new ArrayList<>();
    for (Feed feed : feeds) {
      Window window = feed.next(level);
      if (window != null) {
        (feed.mayBeIdle(window) ? perhaps : certain).add(new Step(feed, window));
      }
    }
    surveyAndRead(perhaps);
    for (Step step : certain) {
      read(step, Survey.UNKNOWN);
    }
  }

  private void surveyAndRead(List<Step> steps) throws SQLException {
    Iterator<Survey> surveys;
    try {
      surveys =
          Survey.of(session, steps.stream().map(step -> step.feed.targets(step.window)).toList())
              .iterator();
    } catch (SQLException e) {
      if (steps.size() == 1 || !isContention(e)) {
        tolerate(steps.get(0), e);
        return;
      }
      surveyAndRead(steps.subList(0, steps.size() / 2));
      surveyAndRead(steps.subList(steps.size() / 2, steps.size()));
      return;
    }
    for (Step step : steps) {
      Survey survey = surveys.next();
      if (!survey.isEmpty()) {
        read(step, survey);
      } else {
        step.feed.skip(step.window);
      }
    }
  }

  private void read(Step step, Survey survey) throws SQLException {
    try {
      step.feed.read(session, step.window, survey, level.clock());
    } catch (SQLException e) {
      tolerate(step, e);
    }
    outbox.flush();
  }

  private void tolerate(Step step, SQLException error) throws SQLException {
    if (!isContention(error)) {
      throw error;
    }
    LOG.warn(
        "{} is locked by another transaction, and waits for the next poll. On SQL Server, snapshot"
            + " isolation avoids this.",
        step.feed.subject());
  }

  private boolean isContention(SQLException error) {
    return session.engine().classify(error).cause() == Failure.Cause.CONTENTION;
  }
}
