package dev.asof.sink.table;

import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;

import dev.asof.engine.NameFormat;
import dev.asof.engine.Setting;
import dev.asof.engine.TableName;
import dev.asof.event.FieldReader;
import dev.asof.event.Names;
import dev.asof.event.Times;
import dev.asof.event.TypeHints;
import dev.asof.sink.history.Rules;
import dev.asof.sink.input.InputSettings;
import dev.asof.sink.input.Loose;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Type;
import org.jspecify.annotations.Nullable;

/** The settings of one topic's table. Each can be given for all topics or for one. */
public final class TableSettings extends AbstractConfig {
  public static final String NAME_FORMAT = "table.name.format";
  public static final String AUTO_CREATE = "auto.create";
  static final String AUTO_EVOLVE = "auto.evolve";
  static final String HISTORY_MODE = "history.mode";
  static final String END_OF_TIME = "end.of.time";
  static final String START_OF_TIME = "start.of.time";
  static final String CLOSING_GAP = "closing.gap.ms";
  static final String FLAG_VALUES = "flag.values";
  static final String TYPE1 = "type1.columns";
  static final String IGNORED = "ignored.fields";
  static final String MAPPING = "column.mapping";
  static final String CONSTANTS = "constant.columns";
  static final String AUDIT_USER = "audit.user";
  static final String DELETE_MODE = "delete.mode";
  static final String TAKE_OVER = "take.over.at";
  static final String IGNORE_BEFORE = "ignore.events.before";
  static final String LOAD_TABLE = "load.log.table";
  static final String LOAD_COLUMNS = "load.log.columns";
  static final String LOAD_INTERVAL = "load.log.interval.ms";
  static final String CUTOFF_TABLE = "cutoff.table";
  static final String CUTOFF_COLUMNS = "cutoff.columns";
  static final String PLACEHOLDER = "unavailable.value.placeholder";

  /** The kinds of table that the sink keeps. */
  enum Mode {
    TYPE2
  }

  public static final ConfigDef DEFINITION = define(new ConfigDef());

  private final String topic;

  public TableSettings(String topic, Map<String, String> settings) {
    super(DEFINITION, settings, false);
    this.topic = topic;
  }

  public static ConfigDef define(ConfigDef definition) {
    text(
        definition,
        NAME_FORMAT,
        "${topic}",
        TableSettings::nameFormat,
        HIGH,
        "The table, or `schema.table`. `${topic}` is the topic with `_` for each dot; `${table}`"
            + " and `${schema}` are its last two parts.");
    definition
        .define(
            AUTO_CREATE,
            Type.BOOLEAN,
            true,
            MEDIUM,
            "Whether to create a table that does not exist.")
        .define(
            AUTO_EVOLVE,
            Type.BOOLEAN,
            null,
            MEDIUM,
            "Whether to add and widen columns as events need. Unset, only tables that AsOf created"
                + " are altered.");
    text(definition, HISTORY_MODE, "type2", t -> Setting.choice(Mode.class, t), MEDIUM, "`type2`.");
    for (Role role : Role.values()) {
      text(
          definition,
          role.setting,
          role.defaultName,
          TableName::unquote,
          MEDIUM,
          role.documentation);
    }
    defineConventions(definition);
    defineLoadAudit(definition);
    defineInput(definition);
    return definition;
  }

  private static void defineConventions(ConfigDef definition) {
    text(
        definition,
        END_OF_TIME,
        "",
        t -> isNull(t) ? t : Times.parseInstant(t),
        MEDIUM,
        "The end of an open row: an instant, or `null`. Empty means the column's last instant.");
    text(
        definition,
        START_OF_TIME,
        "",
        Times::parseInstant,
        LOW,
        "A low date, such as 1900-01-01, from which each key's first version is shown.");
    definition.define(
        CLOSING_GAP,
        Type.LONG,
        0L,
        ConfigDef.Range.between(0, 86_400_000),
        LOW,
        "Ends a row this long before the next starts. Versions then start on multiples of the"
            + " gap.");
    text(
        definition,
        FLAG_VALUES,
        "",
        TableSettings::flagValues,
        LOW,
        "The true and false values of flag columns. Empty means `Y,N` in text, and 1 and 0"
            + " otherwise.");
    text(
        definition,
        TYPE1,
        "",
        Setting::names,
        MEDIUM,
        "Columns whose latest value overwrites every version. All others are Type 2.");
    text(definition, IGNORED, "", Setting::names, MEDIUM, "Fields that are not stored.");
    text(
        definition,
        MAPPING,
        "",
        Setting::pairs,
        MEDIUM,
        "`field=column` pairs, for names that differ by more than case, spaces and underscores."
            + " List a field twice to fill two columns.");
    text(definition, CONSTANTS, "", Setting::pairs, LOW, "`column=value` pairs for every new row.");
    definition.define(
        AUDIT_USER,
        Type.STRING,
        "AsOf",
        LOW,
        "The value of the created-by and updated-by columns.");
    text(
        definition,
        DELETE_MODE,
        "close",
        t -> Setting.choice(Rules.Deletes.class, t),
        MEDIUM,
        "`close` ends the row, `marker` also adds a row flagged as deleted, and `ignore` leaves it"
            + " open.");
    text(
        definition,
        TAKE_OVER,
        "",
        Times::parseInstant,
        LOW,
        "The instant from which AsOf replaces another loader. Earlier events count as of then, and"
            + " earlier rows stay as they are.");
    text(
        definition,
        IGNORE_BEFORE,
        "",
        Times::parseInstant,
        LOW,
        "Events before this instant are skipped, and the marks kept for them are deleted.");
  }

  private static void defineLoadAudit(ConfigDef definition) {
    text(
        definition,
        LOAD_TABLE,
        "",
        t -> NameFormat.parse(t, Set.of()),
        LOW,
        "A table that gets a row for each interval in which the dimension is written.");
    text(
        definition,
        LOAD_COLUMNS,
        "",
        Setting::pairs,
        LOW,
        "`column=value` pairs for that row. A value is a constant, `${table}`, `${started}`,"
            + " `${updated}` or `${complete_through}`.");
    definition.define(
        LOAD_INTERVAL,
        Type.LONG,
        3_600_000L,
        ConfigDef.Range.between(1, 31_536_000_000L),
        LOW,
        "How long one row of the load log is used.");
    text(
        definition,
        CUTOFF_TABLE,
        "",
        t -> NameFormat.parse(t, Set.of()),
        LOW,
        "A table with one row for the dimension, which is kept at its complete-through instant.");
    text(
        definition,
        CUTOFF_COLUMNS,
        "",
        Setting::pairs,
        LOW,
        "`column=value` pairs for that row, as in `load.log.columns`.");
  }

  private static void defineInput(ConfigDef definition) {
    text(
        definition,
        InputSettings.KEY_FIELDS,
        "",
        Setting::names,
        LOW,
        "The fields of the business key. Empty means those of the record's key.");
    text(
        definition,
        InputSettings.TIME_FIELD,
        "",
        TableName::unquote,
        LOW,
        "Reads records as flat rows, dated by this field. Empty means change envelopes.");
    text(
        definition,
        InputSettings.DELETED_FIELD,
        "",
        TableName::unquote,
        LOW,
        "The field that is true in a flat row that is a delete. Without it, tombstones are"
            + " deletes.");
    text(
        definition,
        InputSettings.FIELD_TYPES,
        "",
        TableSettings::fieldTypes,
        LOW,
        "`field=type` pairs for what JSON without a schema leaves open, such as"
            + " `price=decimal(10,2)` or `seen=timestamp-micros`.");
    definition.define(
        PLACEHOLDER,
        Type.STRING,
        "__debezium_unavailable_value",
        new ConfigDef.NonEmptyString(),
        LOW,
        "What Debezium sends for a large value that has not changed.");
  }

  private static void text(
      ConfigDef definition,
      String name,
      String preset,
      Function<String, ?> parser,
      Importance importance,
      String documentation) {
    definition.define(
        name, Type.STRING, preset, Setting.parsedBy(parser), importance, documentation);
  }

  public String topic() {
    return topic;
  }

  public TableName tableName(String defaultSchema) {
    String[] parts = topic.split("\\.", -1);
    Map<String, String> values =
        Map.of(
            "topic", topic.replace('.', '_'),
            "table", Names.column(parts[parts.length - 1]),
            "schema", parts.length > 1 ? Names.column(parts[parts.length - 2]) : defaultSchema);
    String format = text(NAME_FORMAT);
    return nameFormat(format.isEmpty() ? "${topic}" : format).fill(values, defaultSchema);
  }

  @Nullable TableName controlTable(String setting, String defaultSchema) {
    return Setting.optional(
        text(setting), t -> NameFormat.parse(t, Set.of()).fill(Map.of(), defaultSchema));
  }

  public InputSettings input() {
    return new InputSettings(
        Setting.optional(text(InputSettings.TIME_FIELD), TableName::unquote),
        Setting.optional(text(InputSettings.DELETED_FIELD), TableName::unquote),
        names(InputSettings.KEY_FIELDS),
        fieldTypes(text(InputSettings.FIELD_TYPES)),
        getString(PLACEHOLDER));
  }

  @Nullable String column(Role role) {
    return Setting.optional(text(role.setting), TableName::unquote);
  }

  boolean isExplicit(Role role) {
    return originals().containsKey(role.setting);
  }

  boolean evolves(boolean created) {
    Boolean setting = getBoolean(AUTO_EVOLVE);
    return setting == null ? created : setting;
  }

  boolean endsInNull() {
    return getString(END_OF_TIME) == null || isNull(text(END_OF_TIME));
  }

  @Nullable Instant instant(String setting) {
    return Setting.optional(text(setting), Times::parseInstant);
  }

  Rules.Deletes deletes() {
    String mode = text(DELETE_MODE);
    return mode.isEmpty() ? Rules.Deletes.CLOSE : Setting.choice(Rules.Deletes.class, mode);
  }

  List<String> names(String setting) {
    return Setting.names(text(setting));
  }

  List<Map.Entry<String, String>> pairs(String setting) {
    return Setting.pairs(text(setting));
  }

  /** The columns that the user has mapped a field to. */
  List<String> mapped(String field) {
    return Loose.matches(pairs(MAPPING), Map.Entry::getKey, field).stream()
        .map(Map.Entry::getValue)
        .toList();
  }

  /** A flat row's time and delete flag describe the event, so only a mapping stores them. */
  boolean isIgnored(String field) {
    List<String> ignored = new ArrayList<>(names(IGNORED));
    ignored.addAll(names(InputSettings.TIME_FIELD));
    ignored.addAll(names(InputSettings.DELETED_FIELD));
    return Loose.contains(ignored, field) && mapped(field).isEmpty();
  }

  private String text(String setting) {
    String text = getString(setting);
    return text == null ? "" : text;
  }

  private static boolean isNull(String text) {
    return text.equalsIgnoreCase("null");
  }

  private static NameFormat nameFormat(String text) {
    return NameFormat.parse(text, Set.of("topic", "schema", "table"));
  }

  private static List<String> flagValues(String text) {
    List<String> values = Setting.names(text);
    if (values.size() != 2 || values.get(0).equals(values.get(1))) {
      throw new IllegalArgumentException("Give two values, the true one first, as in Y,N.");
    }
    return values;
  }

  private static Map<String, FieldReader> fieldTypes(String text) {
    Map<String, FieldReader> types = new LinkedHashMap<>();
    Setting.pairs(text)
        .forEach(pair -> types.put(pair.getKey(), TypeHints.declared(pair.getValue())));
    return types;
  }
}
