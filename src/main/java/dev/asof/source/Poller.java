package dev.asof.source;

import dev.asof.engine.ConnectionSettings;
import dev.asof.engine.Failure;
import dev.asof.engine.Meters;
import dev.asof.engine.Problems;
import dev.asof.engine.Retry;
import dev.asof.engine.Session;
import dev.asof.engine.TableName;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * Polls some subjects on one connection until it is stopped, reconnecting after outages. It has a
 * thread of its own, so that a long query never delays a stop.
 */
final class Poller {
  private final SourceConfig config;
  private final List<Subject> subjects;
  private final Map<Subject, Position> stored;
  private final Outbox outbox;
  private final Probe probe;
  private final StampWatch stamps = new StampWatch();
  private final Thread thread = new Thread(this::run, "asof-source");
  private final Map<Subject, Feed> feeds = new LinkedHashMap<>();

  private final Map<Subject, FeedMetrics> metrics = new HashMap<>();
  private final Meters meters;
  private volatile @Nullable Session session;
  private volatile boolean stopped;
  private boolean hasPolled;
  private long lastHeartbeat = System.nanoTime();

  Poller(
      SourceConfig config, List<Subject> subjects, Map<Subject, Position> stored, Outbox outbox) {
    this.config = config;
    this.subjects = subjects;
    this.stored = stored;
    this.outbox = outbox;
    probe = new Probe(config);
    meters = new Meters("source", config.originalsStrings());
    subjects.forEach(
        subject -> metrics.put(subject, meters.publish(subject.label(), new FeedMetrics())));
  }

  void start() {
    thread.setDaemon(true);
    thread.start();
  }

  void stop() {
    stopped = true;
    meters.close();
    thread.interrupt();
    Session open = session;
    if (open != null) {
      open.abort();
    }
  }

  private void run() {
    try {
      try {
        pollUntilStopped();
      } catch (CancellationException e) {
        throw e;
      } catch (RuntimeException | Error e) {
        outbox.fail(e instanceof ConnectException known ? known : new ConnectException(e));
      }
    } catch (InterruptedException | CancellationException e) {
      Thread.currentThread().interrupt();
    } finally {
      disconnect();
    }
  }

  private void pollUntilStopped() throws InterruptedException {
    Retry retry = ConnectionSettings.retry(config);
    Duration interval = config.interval(SourceConfig.POLL_INTERVAL);
    while (!stopped) {
      long began = System.nanoTime();
      Failure failure = attempt();
      outbox.flush();
      if (failure == null) {
        retry.succeeded();
        TimeUnit.NANOSECONDS.sleep(interval.toNanos() - (System.nanoTime() - began));
      } else if (!stopped) {
        disconnect();
        metrics.values().forEach(FeedMetrics::retried);
        if (outbox.takeProgress()) {
          retry.succeeded();
        }
        Thread.sleep(retry.after("Reading " + describeSubjects(), failure).toMillis());
      }
    }
  }

  private @Nullable Failure attempt() {
    try {
      Session open = session;
      poll(open != null ? open : connect());
      hasPolled = true;
      return null;
    } catch (SQLException e) {
      return config.database().engine().classify(e);
    } catch (Unsettled e) {
      return new Failure(Failure.Cause.SCHEMA_CHANGE, String.valueOf(e.getMessage()));
    }
  }

  private Session connect() throws SQLException {
    Session open = config.database().open(Probe.APPLICATION);
    session = open;
    Problems problems = new Problems();
    Probe.checkSight(config, open, problems);
    if (hasPolled && !problems.isEmpty()) {
      throw new Unsettled(problems.toString());
    }
    problems.throwIfAny();
    Instant clock = probe.sample(open).clock();
    PairFinder pairs = PairFinder.readAll(config, open.catalog());
    for (Subject subject : subjects) {
      Feed feed = feeds.get(subject);
      if (feed == null) {
        Relation relation = Feed.resolve(config, subject, open, pairs);
        feeds.put(
            subject,
            new Feed(
                config,
                subject,
                relation,
                stored.get(subject),
                clock,
                outbox,
                Objects.requireNonNull(metrics.get(subject))));
      } else {
        feed.redefine(open, pairs);
      }
    }
    boolean memoryOptimized =
        tables().stream().anyMatch(table -> table.pair().versioning().memoryOptimized());
    open.engine().avoidBlocking(open, memoryOptimized);
    for (Feed feed : feeds.values()) {
      feed.checkDatabase(open, clock);
    }
    return open;
  }

  private void poll(Session open) throws SQLException {
    Watermark.Level level = probe.sample(open);
    metrics.values().forEach(feed -> feed.sampled(level));
    new Round(config, open, level, outbox).run(List.copyOf(feeds.values()));
    Duration silent = Duration.ofNanos(System.nanoTime() - lastHeartbeat);
    if (silent.compareTo(config.interval(SourceConfig.HEARTBEAT_INTERVAL)) >= 0) {
      // A table that has stopped keeping history looks idle, so look before storing its offset.
      PairFinder pairs = PairFinder.readAll(config, open.catalog());
      for (Feed feed : feeds.values()) {
        feed.compare(open, pairs);
      }
      checkStamps(open, level);
      feeds.values().forEach(Feed::heartbeat);
      lastHeartbeat = System.nanoTime();
    }
  }

  private void checkStamps(Session open, Watermark.Level level) throws SQLException {
    if (config.fixedDelay() != null) {
      return;
    }
    try {
      stamps.check(open, tables(), level.safeBefore());
    } catch (SQLException e) {
      // A locked table is checked next time.
      if (!open.isContention(e)) {
        throw e;
      }
    }
  }

  private Collection<TemporalTable> tables() {
    Map<TableName, TemporalTable> tables = new LinkedHashMap<>();
    feeds
        .values()
        .forEach(
            feed -> feed.relation().tables().forEach(table -> tables.put(table.name(), table)));
    return tables.values();
  }

  private void disconnect() {
    Session open = session;
    session = null;
    if (open != null) {
      open.close();
    }
  }

  private String describeSubjects() {
    return subjects.size() == 1 ? subjects.get(0).toString() : subjects.size() + " feeds";
  }
}
