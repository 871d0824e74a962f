package dev.asof.sink.progress;

import dev.asof.sink.progress.Progress.Reach;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * Notices records that expired unread, which a consumer skips in silence. Offsets also jump for
 * harmless reasons, such as transactions. So at a jump the guard seeks back to the last record that
 * it saw: if that is still there, nothing after it has expired.
 */
public final class ExpiryGuard {
  public static final String SETTING = "on.expired.records";

  /** Gives what the warehouse has stored of a topic, with all earlier records written. */
  @FunctionalInterface
  public interface Memory {
    Progress of(String topic) throws SQLException;
  }

  private static final long UNKNOWN = -1;

  private static final class Partition {
    long next = UNKNOWN;
    long harmlessJump;

    /** The offset at which a jump landed, while the guard looks back. */
    long suspect = UNKNOWN;

    boolean resuming;
  }

  private final Map<TopicPartition, Partition> partitions = new HashMap<>();
  private final ObjLongConsumer<TopicPartition> seek;
  private final boolean enabled;

  public ExpiryGuard(ObjLongConsumer<TopicPartition> seek, boolean enabled) {
    this.seek = seek;
    this.enabled = enabled;
  }

  public static TopicPartition partitionOf(SinkRecord record) {
    return new TopicPartition(record.originalTopic(), record.originalKafkaPartition());
  }

  /**
   * Of the first records that a poll has for each partition, gives the partitions whose records
   * must be dropped, because they will come again. Nothing changes if the memory fails.
   */
  public List<TopicPartition> examine(List<SinkRecord> firsts, Memory memory) throws SQLException {
    Map<TopicPartition, Progress> stored = new HashMap<>();
    for (SinkRecord first : firsts) {
      Partition partition = partitions.get(partitionOf(first));
      if (partition == null || first.originalKafkaOffset() >= orNever(partition.suspect)) {
        stored.put(partitionOf(first), memory.of(first.topic()));
      }
    }
    List<TopicPartition> dropped = new ArrayList<>();
    for (SinkRecord first : firsts) {
      if (!admits(first, stored.get(partitionOf(first)))) {
        dropped.add(partitionOf(first));
      }
    }
    return dropped;
  }

  private static long orNever(long offset) {
    return offset == UNKNOWN ? Long.MAX_VALUE : offset;
  }

  private boolean admits(SinkRecord first, @Nullable Progress stored) {
    TopicPartition id = partitionOf(first);
    Partition partition = partitions.computeIfAbsent(id, key -> restore(first, stored));
    long offset = first.originalKafkaOffset();
    if (partition.resuming) {
      partition.resuming = false;
      return true;
    }
    if (partition.suspect == UNKNOWN) {
      if (!enabled
          || partition.next == UNKNOWN
          || offset <= partition.next + partition.harmlessJump) {
        return true;
      }
      partition.suspect = offset;
      seek.accept(id, Math.max(0, partition.next - 1));
      return false;
    }
    long suspect = partition.suspect;
    if (offset < suspect) {
      partition.harmlessJump = suspect - partition.next;
      partition.resuming = true;
      partition.suspect = UNKNOWN;
      seek.accept(id, suspect);
      return false;
    }
    Receipt receipt = receipt(first);
    if (receipt == null
        || stored == null
        || !stored.receipts.holdsAllBefore(receipt.serial(), receipt.follows())) {
      throw new ConnectException(
          "Offsets %d to %d of %s expired or were compacted away before they were read, so history is missing. Replay the source from an earlier offset, then set %s=continue until the sink has passed the gap."
              .formatted(partition.next, offset - 1, id, SETTING));
    }
    partition.suspect = UNKNOWN;
    return true;
  }

  private static Partition restore(SinkRecord first, @Nullable Progress stored) {
    Partition partition = new Partition();
    Reach reach =
        stored != null && stored.topic.equals(first.originalTopic())
            ? stored.partitions.get(first.originalKafkaPartition())
            : null;
    if (reach != null) {
      partition.next = reach.next();
      partition.harmlessJump = reach.gapped() ? 1 : 0;
    } else if (receipt(first) != null) {
      // Other feeds are often joined mid-way. AsOf's holds the history from its first record.
      partition.next = 0;
    }
    return partition;
  }

  private static @Nullable Receipt receipt(SinkRecord record) {
    try {
      return Receipt.of(record);
    } catch (DataException e) {
      return null;
    }
  }

  /** Notes the last record that was taken from a partition, and gives the reach to store. */
  public Reach passed(SinkRecord last) {
    Partition partition = partitions.computeIfAbsent(partitionOf(last), key -> new Partition());
    partition.next = last.originalKafkaOffset() + 1;
    return new Reach(partition.next, partition.harmlessJump > 0);
  }

  /** While the guard looks back, the worker's offset is ahead of what has been taken. */
  public boolean isSeeking(TopicPartition id) {
    Partition partition = partitions.get(id);
    return partition != null && (partition.suspect != UNKNOWN || partition.resuming);
  }

  public void forget(TopicPartition id) {
    partitions.remove(id);
  }
}
