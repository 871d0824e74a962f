/** PostgreSQL, where a trigger keeps a pair of tables as SQL Server would. */
package dev.asof.engine.postgres;
