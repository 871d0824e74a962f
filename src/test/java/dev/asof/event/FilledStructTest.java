package dev.asof.event;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.junit.jupiter.api.Test;

class FilledStructTest {
  /** It finds the getters by reflection, so one that a later Kafka adds is tried too. */
  @Test
  void everyGetterAnswersAsConnectsOwnStructDoes() throws IllegalAccessException {
    Schema inner = SchemaBuilder.struct().optional().build();
    List<Schema> schemas =
        List.of(
            Schema.INT8_SCHEMA,
            Schema.INT16_SCHEMA,
            Schema.INT32_SCHEMA,
            Schema.INT64_SCHEMA,
            Schema.FLOAT32_SCHEMA,
            Schema.FLOAT64_SCHEMA,
            Schema.BOOLEAN_SCHEMA,
            Schema.STRING_SCHEMA,
            Schema.BYTES_SCHEMA,
            inner,
            inner);
    Object[] values = {
      (byte) 1, (short) 2, 3, 4L, 5f, 6d, true, "s", new byte[] {7}, new Struct(inner), null
    };
    SchemaBuilder schema = SchemaBuilder.struct();
    schemas.forEach(one -> schema.field("f" + schema.fields().size(), one));
    Struct plain = new Struct(schema.build());
    plain.schema().fields().forEach(field -> plain.put(field, values[field.index()]));
    Struct filled = new FilledStruct(plain.schema(), values.clone());

    for (Method getter : Struct.class.getMethods()) {
      for (int i = 0;
          i <= values.length
              && Arrays.equals(getter.getParameterTypes(), new Object[] {String.class});
          i++) {
        assertThat(answer(getter, filled, "f" + i))
            .as("%s of f%d", getter.getName(), i)
            .isEqualTo(answer(getter, plain, "f" + i));
      }
    }
    assertThat(filled)
        .hasToString(plain.toString())
        .isEqualTo(new FilledStruct(plain.schema(), values))
        .hasSameHashCodeAs(new FilledStruct(plain.schema(), values));
    assertThat(filled.put("f2", 9).get("f2")).isEqualTo(9);
    assertThatThrownBy(() -> filled.put("f2", "text")).isInstanceOf(DataException.class);
  }

  private static Object answer(Method getter, Struct struct, String name)
      throws IllegalAccessException {
    try {
      return getter.invoke(struct, name);
    } catch (InvocationTargetException e) {
      return e.getCause().getClass();
    }
  }
}
