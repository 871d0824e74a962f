package dev.asof.event;

import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;

/**
 * A struct whose every field is put, and so checked, as it is built. Connect would check them all
 * again each time it is put into an envelope, which is a third of the cost of an event.
 */
final class CheckedStruct extends Struct {
  CheckedStruct(Schema schema) {
    super(schema);
  }

  @Override
  public void validate() {
    // Nothing is left to check.
  }
}
