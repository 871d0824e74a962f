package dev.asof.sink;

import dev.asof.engine.ConnectionSettings;
import dev.asof.engine.Meters;
import dev.asof.engine.Retry;
import dev.asof.sink.progress.ExpiryGuard;
import dev.asof.sink.table.Batch;
import dev.asof.sink.table.Rejection;
import dev.asof.sink.table.TableWriter;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/** Takes polls of records to the warehouse: guards, gathers and writes them, and retries. */
final class Pipeline implements AutoCloseable {
  private final SinkConfig config;
  private final Consumer<Rejection> rejections;
  private final Warehouse warehouse;
  private final Gatherer gatherer;
  private final ExpiryGuard guard;
  private final Retry retry;
  private final Meters meters;
  private final Map<String, TableMetrics> metrics = new HashMap<>();

  /** Taken from the gatherer, and kept until committed. */
  private Map<String, Batch> unwritten = new HashMap<>();

  Pipeline(
      SinkConfig config, ObjLongConsumer<TopicPartition> seek, Consumer<Rejection> rejections) {
    this.config = config;
    meters = new Meters("sink", config.originalsStrings());
    this.rejections =
        rejection -> {
          rejections.accept(rejection);
          metrics(rejection.record().topic()).deadLettered();
        };
    warehouse = new Warehouse(config);
    gatherer = new Gatherer(config, this.rejections);
    guard = new ExpiryGuard(seek, config.stopsOnExpiry());
    retry = ConnectionSettings.retry(config);
  }

  /** Takes all of a poll's records or, if it throws, none. */
  void accept(Collection<SinkRecord> records) throws SQLException {
    writeTaken();
    Map<TopicPartition, SinkRecord> firsts = new LinkedHashMap<>();
    Map<TopicPartition, SinkRecord> lasts = new HashMap<>();
    for (SinkRecord record : records) {
      if (!Gatherer.isHeartbeat(record)) {
        TopicPartition partition = ExpiryGuard.partitionOf(record);
        firsts.putIfAbsent(partition, record);
        lasts.put(partition, record);
      }
    }
    List<TopicPartition> dropped =
        guard.examine(
            List.copyOf(firsts.values()),
            topic -> {
              flush();
              return warehouse.progress(topic);
            });
    for (SinkRecord record : records) {
      if (dropped.isEmpty() || !dropped.contains(ExpiryGuard.partitionOf(record))) {
        gatherer.add(record);
      }
    }
    dropped.forEach(lasts::remove);
    lasts.values().forEach(last -> gatherer.reached(last, guard.passed(last)));
  }

  boolean isDue() {
    return gatherer.isDue();
  }

  boolean isFlushed() {
    return gatherer.isEmpty() && unwritten.isEmpty();
  }

  void flush() throws SQLException {
    writeTaken();
    unwritten = gatherer.take();
    writeTaken();
  }

  private void writeTaken() throws SQLException {
    for (String topic : List.copyOf(unwritten.keySet())) {
      Batch batch = Objects.requireNonNull(unwritten.get(topic));
      List<Rejection> rejected = new ArrayList<>();
      TableWriter writer = warehouse.writer(topic);
      writer.write(batch, rejections.andThen(rejected::add));
      metrics(topic).wrote(batch, rejected, writer.completeThrough());
      unwritten.remove(topic);
      retry.succeeded();
    }
  }

  /** How long to wait after an error; or an exception, if it is fatal or has lasted too long. */
  Duration backOff(SQLException error) {
    unwritten.keySet().forEach(topic -> metrics(topic).retried());
    warehouse.close();
    return retry.after("Writing to the warehouse", config.database().engine().classify(error));
  }

  private TableMetrics metrics(String topic) {
    return metrics.computeIfAbsent(
        topic,
        key ->
            meters.publish(
                config.table(key).tableName("").toString().replaceFirst("^\\.", ""),
                new TableMetrics()));
  }

  boolean isSeeking(TopicPartition partition) {
    return guard.isSeeking(partition);
  }

  void release(Collection<TopicPartition> partitions) {
    partitions.forEach(guard::forget);
  }

  @Override
  public void close() {
    meters.close();
    warehouse.close();
  }
}
