/** What the warehouse remembers of each table's feed, and how far that is complete. */
package dev.asof.sink.progress;
