package dev.asof.event;

import java.time.Instant;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;

/** Says that every change to a topic's table before an instant is among the events of a link. */
public record Heartbeat(String topic, Instant completeBefore, Link covers) {
  public static final String TOPIC_PREFIX = "__asof-heartbeat.";

  private static final String TOPIC = "topic";
  private static final String COMPLETE_BEFORE = "complete_before";
  private static final String COVERS = "covers";

  public static final Schema KEY_SCHEMA =
      SchemaBuilder.struct()
          .name("dev.asof.HeartbeatKey")
          .field(TOPIC, Schema.STRING_SCHEMA)
          .build();

  public static final Schema SCHEMA =
      SchemaBuilder.struct()
          .name("dev.asof.Heartbeat")
          .version(1)
          .field(TOPIC, Schema.STRING_SCHEMA)
          .field(COMPLETE_BEFORE, Schema.STRING_SCHEMA)
          .field(COVERS, Schema.STRING_SCHEMA)
          .build();

  /** Reads a record's value, with or without a schema. */
  public static Heartbeat read(Object value) {
    return new Heartbeat(
        Fields.text(value, TOPIC),
        Times.parseInstant(Fields.text(value, COMPLETE_BEFORE)),
        Link.parse(Fields.text(value, COVERS)));
  }

  public Struct key() {
    return new Struct(KEY_SCHEMA).put(TOPIC, topic);
  }

  public Struct value() {
    return new Struct(SCHEMA)
        .put(TOPIC, topic)
        .put(COMPLETE_BEFORE, Times.format(completeBefore))
        .put(COVERS, covers.toString());
  }
}
