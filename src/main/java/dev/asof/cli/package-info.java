/** The {@code asof} command, which reads connector configs and needs no Kafka. */
package dev.asof.cli;
