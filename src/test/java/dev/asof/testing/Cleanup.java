package dev.asof.testing;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;

/** Closes things when the JVM exits, the latest first. */
public final class Cleanup {
  private static final Deque<AutoCloseable> OPEN = new ConcurrentLinkedDeque<>();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(Cleanup::closeAll));
  }

  private Cleanup() {}

  public static <T extends AutoCloseable> T atExit(T resource) {
    OPEN.push(resource);
    return resource;
  }

  public static Path temporaryFolder(String purpose) {
    try {
      Path folder = Files.createTempDirectory("asof-" + purpose + "-");
      atExit(() -> delete(folder));
      return folder;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void delete(Path folder) throws IOException {
    try (Stream<Path> paths = Files.walk(folder)) {
      paths.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    }
  }

  private static void closeAll() {
    for (AutoCloseable resource = OPEN.poll(); resource != null; resource = OPEN.poll()) {
      try {
        resource.close();
      } catch (Exception e) {
        System.err.println("Could not clean up: " + e);
      }
    }
  }
}
