package dev.asof.pipeline;

import dev.asof.testing.Sandbox;
import dev.asof.testing.Sandbox.Feature;
import java.util.ArrayList;
import java.util.List;

/** Columns of every type, each with awkward values. */
final class Samples {
  /** {@code across} is what the other engine's created column shows of the first literal. */
  record Sample(String type, String across, String... literals) {}

  private Samples() {}

  static List<Sample> of(Sandbox db) {
    List<Sample> samples =
        new ArrayList<>(
            List.of(
                new Sample("smallint", "-32768", "-32768", "32767"),
                new Sample("int", "-2147483647", "-2147483647", "2147483647"),
                new Sample("bigint", "9223372036854775807", "9223372036854775807", "-1"),
                new Sample("bit", "true", "'1'", "'0'"),
                new Sample("real", "0.1", "'0.1'", "'-3.4e38'"),
                new Sample(
                    "double precision", "0.30000000000000004", "'0.30000000000000004'", "'1e-300'"),
                new Sample(
                    "decimal(38,10)",
                    "-9999999999999999999999999999.9999999999",
                    "'-9999999999999999999999999999.9999999999'",
                    "0"),
                new Sample("decimal(9,2)", "-26588.24", "-26588.24", "1000"),
                new Sample("nvarchar(12)", "😀 é日本\t\\", "N'😀 é日本\t\\'", "''"),
                new Sample("nvarchar(max)", " x ", "' x '", "REPLICATE('y', 3999)"),
                new Sample("char(4)", "ab  ", "'ab'", "'abcd'"),
                new Sample("varbinary(max)", "00ff5c", "0x00ff5c", "0x00"),
                new Sample("uniqueidentifier", null, "'0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9'"),
                new Sample("date", "0001-01-01", "'0001-01-01'", "'9999-12-31'", "'1582-10-10'"),
                new Sample("time(6)", "23:59:59.999999", "'23:59:59.999999'", "'00:00:00'"),
                new Sample(
                    "datetime2(6)",
                    "0001-01-01T00:00",
                    "'0001-01-01'",
                    "'9999-12-31 23:59:59.999999'",
                    "'2020-10-04 02:15:00'"),
                new Sample(
                    "datetime",
                    "1753-01-01T00:00:00.003",
                    "'1753-01-01 00:00:00.003'",
                    "'9999-12-31 23:59:59.997'"),
                new Sample("xml", "<a b=\"1\">é</a>", "N'<a b=\"1\">é</a>'")));
    samples.addAll(db.has(Feature.T_SQL) ? transactSql() : postgres());
    if (db.has(Feature.SQL_SERVER_ITSELF)) {
      samples.addAll(
          List.of(
              new Sample("time(7)", "23:59:59.9999999", "'23:59:59.9999999'"),
              new Sample(
                  "datetime2(7)", "9999-12-31T23:59:59.9999999", "'9999-12-31 23:59:59.9999999'"),
              new Sample("hierarchyid", "/1/2.5/", "'/1/2.5/'"),
              new Sample(
                  "geography",
                  "ad100000010c000000000000f03f0000000000000040",
                  "geography::Point(1, 2, 4269)"),
              new Sample(
                  "geometry",
                  null,
                  "geometry::STGeomFromText('LINESTRING (0 0 1 2, 3 4 5 6)', 27700)"),
              new Sample("rowversion", null, "DEFAULT")));
    }
    return samples;
  }

  private static List<Sample> transactSql() {
    return List.of(
        new Sample("tinyint", "255", "255", "0"),
        new Sample(
            "money", "922337203685477.5807", "'922337203685477.5807'", "'-922337203685477.5807'"),
        new Sample("smallmoney", "-214748.3647", "'-214748.3647'"),
        new Sample("varchar(5)", "é€", "N'é€'"),
        new Sample("nchar(3)", "日  ", "N'日'"),
        new Sample("binary(3)", "010000", "0x010000"),
        new Sample("smalldatetime", "2079-06-06T23:59", "'2079-06-06 23:59'"),
        new Sample(
            "datetimeoffset(6)",
            "2020-01-01T00:00:00.1234560+05:45",
            "'2020-01-01 00:00:00.123456 +05:45'",
            "'2020-01-01 00:00:00.05 -00:30'"));
  }

  private static List<Sample> postgres() {
    return List.of(
        new Sample(
            "numeric",
            "1.500000000000000000000000000000000000000000001",
            "1.500000000000000000000000000000000000000000001",
            "1e40"),
        new Sample("money", "-92233720368547758.08", "'-92233720368547758.08'"),
        new Sample(
            "timestamptz",
            "2019-12-31T18:15:00.123456Z",
            "'2020-01-01 00:00:00.123456+05:45'",
            "'0001-01-01 00:00+00'"),
        new Sample("timetz", "10:00:00+05:45", "'10:00+05:45'"),
        new Sample("interval", "P1Y2M3DT4.5S", "'1 year 2 months 3 days 4.5 seconds'"),
        new Sample("jsonb", "{\"a\": [1, null]}", "'{\"a\":[1,null]}'"),
        new Sample("json", "{ \"a\" :1}", "'{ \"a\" :1}'"),
        new Sample("inet", "192.0.2.1/24", "'192.0.2.1/24'"),
        new Sample("varbit", "101", "'101'"),
        new Sample("int4range", "[1,5)", "'[1,5)'"),
        new Sample("_text", "{\"a,b\",NULL}", "'{\"a,b\",NULL}'"));
  }
}
