package dev.asof.testing;

import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.connect.connector.Connector;

/** A connector's verdict on some settings. */
public final class Validation {
  private Validation() {}

  /** The error messages, by the setting that they are on. */
  public static Map<String, String> errors(Connector connector, Map<String, String> settings) {
    Map<String, String> errors = new TreeMap<>();
    connector.validate(settings).configValues().stream()
        .filter(value -> !value.errorMessages().isEmpty())
        .forEach(value -> errors.put(value.name(), String.join("\n", value.errorMessages())));
    return errors;
  }
}
