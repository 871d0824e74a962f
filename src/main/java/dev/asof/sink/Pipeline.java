package dev.asof.sink;

import dev.asof.sink.progress.ExpiryGuard;
import dev.asof.sink.table.Rejection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/** Takes polls of records to the warehouse: guards, gathers and writes them. */
final class Pipeline implements AutoCloseable {
  private final BatchWriter writer;
  private final Gatherer gatherer;
  private final ExpiryGuard guard;

  Pipeline(
      SinkConfig config, ObjLongConsumer<TopicPartition> seek, Consumer<Rejection> rejections) {
    writer = new BatchWriter(config, rejections);
    gatherer = new Gatherer(config, writer::reject);
    guard = new ExpiryGuard(seek, config.stopsOnExpiry());
  }

  /** Takes all of a poll's records or, if it throws, none. */
  void accept(Collection<SinkRecord> records) throws SQLException {
    if (!writer.isBusy()) {
      writer.finish();
    }
    if (gatherer.isFull()) {
      send();
    }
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
              return writer.progress(topic);
            });
    for (SinkRecord record : records) {
      if (dropped.isEmpty() || !dropped.contains(ExpiryGuard.partitionOf(record))) {
        gatherer.add(record);
      }
    }
    dropped.forEach(lasts::remove);
    lasts.values().forEach(last -> gatherer.reached(last, guard.passed(last)));
  }

  /** While the warehouse is busy, a batch that has waited long enough grows instead. */
  boolean isDue() {
    return gatherer.isFull() || (gatherer.isOverdue() && !writer.isBusy());
  }

  boolean isFlushed() {
    return gatherer.isEmpty() && writer.isFinished();
  }

  /** Hands what has been gathered to the writer, once that has finished the batches before. */
  void send() throws SQLException {
    writer.finish();
    if (!gatherer.isEmpty()) {
      writer.start(gatherer.take());
    }
  }

  void flush() throws SQLException {
    send();
    writer.finish();
  }

  Duration backOff(SQLException error) {
    return writer.backOff(error);
  }

  boolean isSeeking(TopicPartition partition) {
    return guard.isSeeking(partition);
  }

  void release(Collection<TopicPartition> partitions) {
    partitions.forEach(guard::forget);
  }

  @Override
  public void close() {
    writer.close();
  }
}
