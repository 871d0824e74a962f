package dev.asof.sink.input;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Matches names without regard to case, spaces and underscores. */
public final class Loose {
  private Loose() {}

  public static String fold(String name) {
    StringBuilder folded = new StringBuilder(name.length());
    name.chars().filter(c -> c != ' ' && c != '_').forEach(c -> folded.append((char) c));
    return folded.toString().toLowerCase(Locale.ROOT);
  }

  public static boolean contains(Collection<String> names, String name) {
    return !matches(names, Function.identity(), name).isEmpty();
  }

  /** The item of exactly this name, or else all that match it loosely. */
  public static <T> List<T> matches(Collection<T> items, Function<T, String> naming, String name) {
    List<T> exact = items.stream().filter(item -> naming.apply(item).equals(name)).toList();
    if (!exact.isEmpty()) {
      return exact;
    }
    String folded = fold(name);
    return items.stream().filter(item -> fold(naming.apply(item)).equals(folded)).toList();
  }
}
