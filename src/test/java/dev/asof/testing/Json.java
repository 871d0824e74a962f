package dev.asof.testing;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;

/** JSON for tests. */
public final class Json {
  private static final ObjectMapper MAPPER = new ObjectMapper();

  private Json() {}

  public static JsonNode parse(String text) {
    try {
      return MAPPER.readTree(text);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(text, e);
    }
  }

  public static String write(Object value) {
    return MAPPER.valueToTree(value).toString();
  }

  /** The settings in a file that is ready to POST. */
  public static Map<String, String> connectorConfig(String path) {
    Map<String, String> settings = new HashMap<>();
    parse(Checkout.read(path))
        .get("config")
        .properties()
        .forEach(e -> settings.put(e.getKey(), e.getValue().asText()));
    return settings;
  }

  public static JsonConverter converter(boolean schemas) {
    JsonConverter converter = new JsonConverter();
    converter.configure(Map.of("schemas.enable", schemas), false);
    return converter;
  }

  /** The record after a trip through Kafka. */
  public static <R extends ConnectRecord<R>> R roundTrip(R record, JsonConverter converter) {
    String topic = record.topic();
    SchemaAndValue key =
        converter.toConnectData(
            topic, converter.fromConnectData(topic, record.keySchema(), record.key()));
    SchemaAndValue value =
        converter.toConnectData(
            topic, converter.fromConnectData(topic, record.valueSchema(), record.value()));
    return record.newRecord(
        topic,
        record.kafkaPartition(),
        key.schema(),
        key.value(),
        value.schema(),
        value.value(),
        record.timestamp());
  }
}
