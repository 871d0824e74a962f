package dev.asof.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** A suite that runs on every engine, each test in a schema of its own. */
@ParameterizedClass(name = "on {0}")
@MethodSource("servers")
@Timeout(300)
public abstract class Contract {
  @Parameter protected Server server;

  protected Sandbox db;
  private final Deque<AutoCloseable> open = new ArrayDeque<>();

  /** The property {@code asof.servers} narrows the run, as in {@code -Dasof.servers=SQL_SERVER}. */
  protected static Server[] servers() {
    return Server.chosen(Server.POSTGRES, Server.SQL_SERVER);
  }

  public static ConditionFactory eventually() {
    return Awaitility.await()
        .atMost(Duration.ofSeconds(60))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(100))
        .pollInSameThread();
  }

  @BeforeEach
  void openSandbox() {
    db = closing(server.open());
  }

  @AfterEach
  void closeAll() throws Exception {
    while (!open.isEmpty()) {
      open.pop().close();
    }
  }

  protected <T extends AutoCloseable> T closing(T resource) {
    open.push(resource);
    return resource;
  }

  protected void needs(Sandbox.Feature feature) {
    assumeTrue(db.has(feature), "This server lacks " + feature + ".");
  }
}
