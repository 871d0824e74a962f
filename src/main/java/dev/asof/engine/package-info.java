/**
 * What AsOf needs of a database. An engine supplies quoting, types, catalog queries, the
 * open-transaction probe, bulk loading and error classes, and takes no decisions.
 */
package dev.asof.engine;
