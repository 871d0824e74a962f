/** The Type-2 logic, as pure functions of a key's stored rows and new events. */
package dev.asof.sink.history;
