package dev.asof.testing;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;

/** A way into a database. The user is null where the URL holds it. */
public record Login(String url, String user, String password) {
  public Connection connect() {
    try {
      return DriverManager.getConnection(url, user, password);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  public void execute(String... statements) {
    try (Connection connection = connect();
        Statement statement = connection.createStatement()) {
      for (String sql : statements) {
        statement.execute(sql);
      }
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  public Login at(String otherUrl) {
    return new Login(otherUrl, user, password);
  }

  /** A connector's settings for it. */
  public Map<String, String> settings() {
    Map<String, String> settings = new HashMap<>(Map.of("connection.url", url));
    if (user != null) {
      settings.putAll(Map.of("connection.user", user, "connection.password", password));
    }
    return settings;
  }
}
