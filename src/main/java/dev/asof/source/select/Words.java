package dev.asof.source.select;

import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Refuses constructs by their words, so that no corner of the grammar can hide one. */
final class Words {
  private static final Set<String> AGGREGATES =
      Set.of(
          "COUNT",
          "COUNT_BIG",
          "SUM",
          "AVG",
          "MIN",
          "MAX",
          "STRING_AGG",
          "ARRAY_AGG",
          "STDEV",
          "VAR",
          "BOOL_AND",
          "BOOL_OR");

  private static final Set<String> UNREPEATABLE_FUNCTIONS =
      Set.of(
          "GETDATE",
          "GETUTCDATE",
          "SYSDATETIME",
          "SYSUTCDATETIME",
          "SYSDATETIMEOFFSET",
          "NEWID",
          "NEWSEQUENTIALID",
          "RAND",
          "CRYPT_GEN_RANDOM",
          "SESSION_CONTEXT",
          "CONTEXT_INFO",
          "SUSER_NAME",
          "SUSER_SNAME",
          "USER_NAME",
          "HOST_NAME",
          "APP_NAME",
          "ORIGINAL_LOGIN",
          "IS_MEMBER",
          "IS_ROLEMEMBER",
          "IDENT_CURRENT",
          "NOW",
          "TRANSACTION_TIMESTAMP",
          "STATEMENT_TIMESTAMP",
          "CLOCK_TIMESTAMP",
          "AGE",
          "RANDOM",
          "CURRENT_SETTING");

  private static final Set<String> UNREPEATABLE_WORDS =
      Set.of(
          "CURRENT_TIMESTAMP",
          "CURRENT_DATE",
          "CURRENT_TIME",
          "LOCALTIME",
          "LOCALTIMESTAMP",
          "CURRENT_USER",
          "SESSION_USER",
          "SYSTEM_USER",
          "USER",
          "NEXT VALUE FOR");

  private static final Set<String> RELATIVE_DATES =
      Set.of("'NOW'", "'TODAY'", "'YESTERDAY'", "'TOMORROW'");

  private Words() {}

  static void check(List<String> tokens) {
    List<String> words =
        tokens.stream()
            .map(t -> t.toUpperCase(Locale.ROOT).replaceAll("\\s+", " ").replace("()", ""))
            .toList();
    for (int i = 0; i < words.size(); i++) {
      String word = words.get(i);
      String previous = i == 0 ? "" : words.get(i - 1);
      String next = i + 1 < words.size() ? words.get(i + 1) : "";
      boolean call = next.equals("(");
      boolean typed =
          next.equals("::") || next.equals("AS") || previous.matches("DATE|TIMESTAMP(TZ)?");
      if (word.equals("SELECT") && i > 0) {
        throw refusal("A second SELECT (a subquery, a UNION or a WITH)", "Write it as a join.");
      } else if ((call && AGGREGATES.contains(word))
          || (word.equals("OVER") && previous.equals(")"))) {
        throw refusal(word, "An aggregate or a window depends on many rows.");
      } else if ((call && UNREPEATABLE_FUNCTIONS.contains(word))
          || (UNREPEATABLE_WORDS.contains(word) && !previous.matches("\\.|AS") && !next.equals("."))
          || (RELATIVE_DATES.contains(word)
              && typed
              && words
                  .subList(Math.max(0, i - 1), Math.min(words.size(), i + 3))
                  .toString()
                  .matches(".*(DATE|TIME).*"))) {
        throw refusal(
            tokens.get(i), "Its value does not come from the rows, so a replay would differ.");
      } else if (word.equals("?") || word.matches("@@?\\w*")) {
        throw refusal("A parameter or variable (" + tokens.get(i) + ")", "Write the value itself.");
      } else if (word.contains("SYSTEM_TIME") && !word.startsWith("'")) {
        throw refusal("FOR SYSTEM_TIME", "Leave it out: AsOf runs the SELECT as of every instant.");
      }
    }
  }

  static IllegalArgumentException refusal(String clause, String reason) {
    return new IllegalArgumentException(clause + " cannot be used in a view. " + reason);
  }
}
