/** Turns temporal tables into a complete feed of changes. */
package dev.asof.source;
