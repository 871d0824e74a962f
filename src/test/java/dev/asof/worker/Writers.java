package dev.asof.worker;

import dev.asof.testing.Client;
import dev.asof.testing.Sandbox;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;

/**
 * Concurrent transactions on {@code items}: long, out of order, rolled back, deleting and
 * re-inserting.
 */
final class Writers implements AutoCloseable {
  private static final int THREADS = 4;
  private static final int KEYS = 40;

  private final List<CompletableFuture<Void>> running = new ArrayList<>();
  private volatile boolean stopped;

  Writers(Sandbox db, long seed) {
    for (int number = 0; number < THREADS; number++) {
      Client client = db.connect();
      Random random = new Random(seed * THREADS + number);
      boolean slow = number == 0;
      running.add(
          CompletableFuture.runAsync(
              () -> write(client, random, slow), work -> new Thread(work).start()));
    }
  }

  private void write(Client client, Random random, boolean slow) {
    while (!stopped) {
      try {
        client.begin();
        pause(slow ? 800 + random.nextInt(800) : random.nextInt(40));
        if (slow) {
          // A key of its own, which no newer transaction can make it give up.
          client.execute(
              "INSERT INTO $.items (id, name) VALUES (%d, 'late')"
                  .formatted(KEYS + random.nextInt(1_000_000)));
        }
        for (int count = slow ? random.nextInt(2) : 1 + random.nextInt(3); count > 0; count--) {
          client.execute(statement(random));
        }
        client.execute(random.nextInt(7) == 0 ? "ROLLBACK" : "COMMIT");
      } catch (IllegalStateException conflict) {
        rollBack(client);
      }
    }
  }

  private static String statement(Random random) {
    int id = random.nextInt(KEYS);
    String name = "'v" + random.nextInt(5) + "'";
    return switch (random.nextInt(4)) {
      case 0 -> "DELETE FROM $.items WHERE id = " + id;
      case 1 ->
          "INSERT INTO $.items (id, name) SELECT %d, %s WHERE NOT EXISTS (SELECT 1 FROM $.items WHERE id = %d)"
              .formatted(id, name, id);
      default -> "UPDATE $.items SET name = %s WHERE id = %d".formatted(name, id);
    };
  }

  private static void rollBack(Client client) {
    try {
      client.execute("ROLLBACK");
    } catch (IllegalStateException alreadyRolledBack) {
      client.execute("SELECT 1");
    }
  }

  static void pause(long millis) {
    LockSupport.parkNanos(millis * 1_000_000);
  }

  @Override
  public void close() {
    stopped = true;
    running.forEach(CompletableFuture::join);
  }
}
