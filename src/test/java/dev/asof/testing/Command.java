package dev.asof.testing;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The released {@code asof} archive, unpacked outside the checkout and run as users run it. */
public final class Command {
  /** What a run printed on either stream, and its exit code. */
  public record Result(int code, String text) {}

  private final Path folder = Cleanup.temporaryFolder("command");
  private final Path launcher;
  private final List<String> configs = new ArrayList<>();

  public Command() {
    try {
      Checkout.unzip(Checkout.archive("asof"), folder);
      try (Stream<Path> files = Files.walk(folder)) {
        launcher = files.filter(file -> file.endsWith("bin/asof")).findFirst().orElseThrow();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Adds a connector's file. */
  public Command with(String connectorClass, Map<String, String> settings) {
    Map<String, String> config = new HashMap<>(settings);
    config.put("connector.class", connectorClass);
    try {
      configs.add(
          Files.writeString(
                  folder.resolve("connector" + configs.size() + ".json"),
                  Json.write(Map.of("config", config)))
              .toString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return this;
  }

  /** The value of {@code ASOF_CONFIG} that names those files. */
  public String configs() {
    return String.join(File.pathSeparator, configs);
  }

  public Result run(String... arguments) {
    List<String> command = new ArrayList<>(List.of("sh", launcher.toString()));
    command.addAll(List.of(arguments));
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
    builder
        .environment()
        .putAll(Map.of("ASOF_CONFIG", configs(), "JAVA_HOME", System.getProperty("java.home")));
    try {
      Process process = builder.start();
      String text = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
      return new Result(process.onExit().join().exitValue(), text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
