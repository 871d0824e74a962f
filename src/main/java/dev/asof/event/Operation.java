package dev.asof.event;

/** What an event did to its key, under Debezium's codes. */
public enum Operation {
  CREATE("c"),
  UPDATE("u"),
  DELETE("d"),
  /** The row as it stood when the feed began. */
  READ("r");

  private final String code;

  Operation(String code) {
    this.code = code;
  }

  public String code() {
    return code;
  }
}
