/** Turns a change feed into dimension tables. */
package dev.asof.sink;
