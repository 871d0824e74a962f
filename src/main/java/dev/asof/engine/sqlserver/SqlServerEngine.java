package dev.asof.engine.sqlserver;

import com.microsoft.sqlserver.jdbc.SQLServerDriver;
import dev.asof.engine.Activity;
import dev.asof.engine.Catalog;
import dev.asof.engine.Database;
import dev.asof.engine.Dialect;
import dev.asof.engine.Engine;
import dev.asof.engine.Failure;
import dev.asof.engine.Loader;
import dev.asof.engine.Rows;
import dev.asof.engine.Session;
import dev.asof.engine.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Collectors;

/** SQL Server 2016 and later, and Azure SQL. */
public final class SqlServerEngine implements Engine {
  private static final Dialect DIALECT = new SqlServerDialect();

  /** Without XACT_ABORT, a failed statement would leave the rest of its batch free to commit. */
  private static final String SESSION_SETTINGS =
      "SET XACT_ABORT ON; SET LOCK_TIMEOUT 10000; SET TRANSACTION ISOLATION LEVEL READ COMMITTED";

  @Override
  public String urlPrefix() {
    return "jdbc:sqlserver:";
  }

  @Override
  public Dialect dialect() {
    return DIALECT;
  }

  @Override
  public Connection connect(Database database, String application) throws SQLException {
    // These override the URL.
    Properties properties = database.credentials();
    properties.setProperty("applicationName", application);
    properties.setProperty("responseBuffering", "adaptive");
    properties.setProperty("selectMethod", "direct");
    properties.setProperty("sendStringParametersAsUnicode", "true");
    properties.setProperty("cacheBulkCopyMetadata", "false");
    // A silent reconnection would skip the checks that follow a failover or a restore.
    properties.setProperty("connectRetryCount", "0");
    properties.setProperty("cancelQueryTimeout", "10");
    properties.setProperty("socketTimeout", Long.toString(database.networkTimeout().toMillis()));
    Connection connection = new SQLServerDriver().connect(database.driverUrl(), properties);
    if (connection == null) {
      throw new SQLException(
          "The URL is not of the form jdbc:sqlserver://host:port;databaseName=x");
    }
    try (Statement settings = connection.createStatement()) {
      settings.execute(SESSION_SETTINGS);
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }

  @Override
  public Catalog catalog(Session session) {
    return new SqlServerCatalog(session);
  }

  @Override
  public Loader loader(Session session) {
    return new SqlServerLoader(session);
  }

  @Override
  public Failure classify(SQLException error) {
    return SqlServerErrors.classify(error);
  }

  @Override
  public Activity activity(Session session, String ownApplication) throws SQLException {
    return SqlServerActivity.sample(session, ownApplication);
  }

  @Override
  public long beginIdleTransaction(Session session) throws SQLException {
    session.execute("BEGIN TRANSACTION");
    return session.one(Sql.of("SELECT @@SPID"), row -> row.getLong(1));
  }

  @Override
  public String sightGrant(Session session) throws SQLException {
    return SqlServerActivity.grant(session);
  }

  @Override
  public boolean readsOneSnapshot() {
    return false;
  }

  @Override
  public void avoidBlocking(Session session, boolean memoryOptimized) throws SQLException {
    // A session at SNAPSHOT may not read memory-optimized tables, which never block anyway.
    boolean snapshot =
        !memoryOptimized
            && session.hasRows(
                Sql.of(
                    """
                    SELECT 1 FROM sys.databases
                    WHERE name = DB_NAME() AND snapshot_isolation_state = 1
                      AND is_read_committed_snapshot_on = 0\
                    """));
    session.execute(
        "SET TRANSACTION ISOLATION LEVEL " + (snapshot ? "SNAPSHOT" : "READ COMMITTED"));
  }

  @Override
  public Optional<String> blockingRemedy(Session session) throws SQLException {
    Sql blocked =
        Sql.of(
            """
            SELECT name FROM sys.databases
            WHERE name = DB_NAME() AND snapshot_isolation_state <> 1 AND is_read_committed_snapshot_on = 0\
            """);
    return session.list(blocked, row -> row.getString(1)).stream()
        .findFirst()
        .map(name -> "ALTER DATABASE " + DIALECT.quote(name) + " SET ALLOW_SNAPSHOT_ISOLATION ON");
  }

  @Override
  public boolean allowsTemporaryTables(Session session) {
    return true;
  }

  @Override
  public void measure(Session session, String temporaryTable) {
    // The server makes statistics on temporary tables when a query needs them.
  }

  @Override
  public String createTemporary(Session session, String name, List<String> definitions)
      throws SQLException {
    String table = "#" + name;
    // In one batch, the CREATE would be compiled while the old table still exists.
    session.execute("DROP TABLE IF EXISTS " + table);
    session.execute(
        definitions.stream()
            .collect(Collectors.joining(" NULL, ", "CREATE TABLE " + table + " (", " NULL)")));
    return table;
  }

  @Override
  public void stream(Session session, Sql query, int rowsAtOnce, Rows rows) throws SQLException {
    session.forEach(query, rows);
  }
}
