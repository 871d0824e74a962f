package dev.asof.sink.table;

import dev.asof.event.Heartbeat;
import dev.asof.sink.input.Incoming;
import dev.asof.sink.progress.Progress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What has been gathered for one table and not yet written. */
public final class Batch {
  public final List<Incoming> events = new ArrayList<>();
  public final List<Heartbeat> heartbeats = new ArrayList<>();
  public final Map<Integer, Progress.Reach> partitions = new HashMap<>();

  /** The topic before any transform renamed it; empty if only heartbeats have come. */
  public String originalTopic = "";
}
