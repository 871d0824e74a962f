package dev.asof.sink.progress;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One row of {@code asof_progress}, as a transaction changes it. */
public final class Progress {
  /**
   * How far a partition has been read.
   *
   * @param gapped whether its offsets are known to skip, as they do between transactions
   */
  public record Reach(long next, boolean gapped) {}

  /** The row of the load log that is in use. */
  public record Load(long key, Instant started) {}

  /** The id of the table that all this describes; empty before the first write. */
  public String tableId = "";

  /** Whether AsOf created that table. */
  public boolean created;

  /** The table has at least this many rows, unless somebody has deleted some. */
  public int leastRows;

  public String topic = "";
  public List<String> keyColumns = new ArrayList<>();

  /** Every column that an event has filled. In an event that lacks one, it is NULL. */
  public List<String> dataColumns = new ArrayList<>();

  public Map<Integer, Reach> partitions = new TreeMap<>();
  public Receipts receipts = new Receipts();
  public @Nullable Load load;

  /** Forgets what a table held, now that it has been replaced or emptied. */
  public void forgetRows() {
    leastRows = 0;
    keyColumns = new ArrayList<>();
    dataColumns = new ArrayList<>();
    receipts = new Receipts();
  }
}
