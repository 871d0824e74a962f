/** One warehouse table: its settings, how events fit it, and the SQL that writes it. */
package dev.asof.sink.table;
