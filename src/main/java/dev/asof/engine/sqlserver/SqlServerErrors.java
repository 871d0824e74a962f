package dev.asof.engine.sqlserver;

import dev.asof.engine.Failure;
import dev.asof.engine.Failure.Cause;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

final class SqlServerErrors {
  private static final Set<Integer> CONTENTION = Set.of(601, 1205, 1222, 3960, 41302, 41305, 41325);
  private static final Set<Integer> SCHEMA_CHANGE = Set.of(207, 208, 539, 2705, 2714, 3961);
  private static final Set<Integer> PERMISSION = Set.of(229, 230, 262, 297, 300, 371, 1088, 2760);
  private static final Set<Integer> LOGIN = Set.of(18452, 18456, 18470, 18486, 18487, 18488);

  /** The driver's own transient list, then failovers, shutdowns, and full disks or memory. */
  private static final Set<Integer> OUTAGE =
      Set.of(
          64, 233, 4060, 4221, 10053, 10054, 10928, 10929, 40020, 40143, 40166, 40197, 40501, 40540,
          40613, 42108, 42109, 49918, 49919, 49920, 596, 922, 927, 942, 976, 978, 983, 3906, 6005,
          18401, 701, 1101, 1105, 3958, 3967, 8645, 9002, 40544);

  private static final Set<Integer> BAD_DATA =
      Set.of(
          220, 232, 241, 242, 244, 245, 248, 511, 515, 547, 1946, 2601, 2627, 2628, 3609, 6522,
          8114, 8115, 8134, 8152, 8169);

  /** Of the errors about data, these name a constraint or a column before they quote a value. */
  private static final Set<Integer> NAMING = Set.of(515, 547, 2601, 2627, 2628);

  private static final Pattern QUOTED_NAME = Pattern.compile("'[^']*'|\"[^\"]*\"");
  private static final int FIRST_USER_ERROR = 50_000;

  private SqlServerErrors() {}

  static Failure classify(SQLException error) {
    int number = error.getErrorCode();
    Cause cause = cause(error);
    String text = String.valueOf(error.getMessage());
    if (cause == Cause.BAD_DATA) {
      // Messages are translated, so only the place of a name can be relied on.
      String names =
          String.join(
              ", ",
              QUOTED_NAME.matcher(text).results().limit(2).map(name -> name.group()).toList());
      text = "The server refused a value" + (NAMING.contains(number) ? " under " + names : "");
    }
    return new Failure(cause, number == 0 ? text : text + " (error " + number + ").");
  }

  private static Cause cause(SQLException error) {
    int number = error.getErrorCode();
    String state = Objects.requireNonNullElse(error.getSQLState(), "");
    boolean badXml = number >= 9400 && number < 9500;
    boolean raisedByTrigger = number >= FIRST_USER_ERROR;
    if (CONTENTION.contains(number)) {
      return Cause.CONTENTION;
    } else if (SCHEMA_CHANGE.contains(number)) {
      return Cause.SCHEMA_CHANGE;
    } else if (LOGIN.contains(number)) {
      return Cause.LOGIN;
    } else if (OUTAGE.contains(number)
        || state.startsWith("08")
        || state.equals("HY008")
        || error instanceof SQLTimeoutException) {
      return Cause.OUTAGE;
    } else if (BAD_DATA.contains(number) || badXml || raisedByTrigger) {
      return Cause.BAD_DATA;
    }
    return PERMISSION.contains(number) ? Cause.PERMISSION : Cause.OTHER;
  }
}
