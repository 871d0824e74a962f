/** What travels through Kafka: value types, names, the envelope and heartbeats. */
package dev.asof.event;
