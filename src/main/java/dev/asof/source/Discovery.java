package dev.asof.source;

import dev.asof.engine.Problems;
import dev.asof.engine.Session;
import dev.asof.engine.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.connect.errors.RetriableException;

/** Keeps a connector's list of subjects in step with the catalog. */
final class Discovery {
  private final SourceConfig config;
  private final Function<List<Map<String, String>>, Set<Map<String, String>>> withOffsets;
  private final Set<TableName> examined = new HashSet<>();
  private final Set<TableName> followed = new HashSet<>();

  /** The function picks those of some partitions that have a stored offset. */
  Discovery(
      SourceConfig config,
      Function<List<Map<String, String>>, Set<Map<String, String>>> withOffsets) {
    this.config = config;
    this.withOffsets = withOffsets;
  }

  synchronized List<Subject> find() {
    PairFinder pairs;
    try (Session session = config.database().open(Probe.APPLICATION)) {
      pairs = PairFinder.readAll(config, session.catalog());
    } catch (SQLException e) {
      throw new RetriableException(
          "Cannot list the tables: " + config.database().engine().classify(e).message());
    }
    followed.addAll(pairs.selected(pairs.temporal()));
    // A table may have lost its history while the connector was down.
    List<TableSubject> plain =
        pairs.selected(pairs.all()).stream()
            .filter(table -> !followed.contains(table) && !examined.contains(table))
            .map(TableSubject::new)
            .toList();
    if (!plain.isEmpty()) {
      Set<Map<String, String>> stored =
          withOffsets.apply(plain.stream().map(Subject::partition).toList());
      for (TableSubject subject : plain) {
        (stored.contains(subject.partition()) ? followed : examined).add(subject.table());
      }
    }
    List<Subject> subjects = Subjects.find(pairs, new ArrayList<>(followed));
    Problems problems = new Problems();
    Subjects.checkTopics(config, subjects, problems);
    problems.throwIfAny();
    return subjects;
  }
}
