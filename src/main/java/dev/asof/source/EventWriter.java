package dev.asof.source;

import dev.asof.engine.Column;
import dev.asof.event.Envelope;
import dev.asof.event.Names;
import dev.asof.event.RowWriter;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/** The schemas of one definition of a relation, and its changes in them. */
final class EventWriter {
  private final RowWriter keys;
  private final RowWriter images;
  private final Envelope envelope;

  EventWriter(SourceConfig config, Subject subject, Relation relation) {
    String topic = subject.topic(config.topicPrefix());
    String namespace = Names.namespace(topic);
    boolean asText = config.decimalsAsText();
    keys =
        new RowWriter(
            SchemaBuilder.struct().name(namespace + ".Key"),
            items(relation.key(), relation.key()),
            asText);
    images =
        new RowWriter(
            SchemaBuilder.struct().name(namespace + ".Value").optional(),
            items(relation.columns(), relation.key()),
            asText);
    envelope = new Envelope(topic, config.topicPrefix(), subject.schema(), subject.name(), images);
  }

  /** Only the key is required, so that adding or dropping a column is compatible both ways. */
  private static List<RowWriter.Item> items(List<Column> columns, List<Column> key) {
    return columns.stream()
        .map(
            column ->
                new RowWriter.Item(column.name(), column.type().data(), !key.contains(column)))
        .toList();
  }

  Schema keySchema() {
    return keys.schema();
  }

  Struct key(@Nullable Object[] values) {
    return keys.write(values);
  }

  Schema valueSchema() {
    return envelope.schema();
  }

  Struct value(Change change) {
    return envelope.wrap(
        change.operation(), change.at(), image(change.before()), image(change.after()));
  }

  private @Nullable Struct image(@Nullable Version version) {
    return version == null ? null : version.image(images);
  }
}
