SELECT COALESCE(SCHEMA_NAME(), 'dbo');

SELECT name FROM sys.schemas WHERE name = ?;

-- A first batch, which finds a row to close

SELECT HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'CREATE TABLE');

SELECT HAS_PERMS_BY_NAME(QUOTENAME(?), 'SCHEMA', 'ALTER');

CREATE TABLE [dbo].[asof_progress] (
  table_name nvarchar(128) COLLATE Latin1_General_BIN2 NOT NULL PRIMARY KEY, complete_through datetime2(7) NULL, updated_at datetime2(7) NULL,
  topic nvarchar(255) NULL, format_version int NOT NULL, table_id nvarchar(64) NULL, created int NULL,
  least_rows int NULL, key_columns nvarchar(max) NULL, data_columns nvarchar(max) NULL, partitions nvarchar(max) NULL,
  receipts varbinary(max) NULL, load_key bigint NULL, load_started bigint NULL);

INSERT INTO [dbo].[asof_progress] (table_name, format_version) SELECT ?, 1 WHERE NOT EXISTS (SELECT 1 FROM [dbo].[asof_progress] WHERE table_name = ?);

UPDATE [dbo].[asof_progress] SET updated_at = CAST(? AS datetime2(7)) WHERE table_name = ?;

SELECT format_version, table_id, created, least_rows, topic, key_columns, data_columns, partitions, receipts, load_key, load_started FROM [dbo].[asof_progress] WHERE table_name = ?;

DROP TABLE IF EXISTS [dbo].[asof_items_marks];

DROP TABLE IF EXISTS [dbo].[asof_items_statements];

CREATE TABLE [dbo].[items] ([surrogate_key] bigint IDENTITY(1, 1) NOT NULL PRIMARY KEY, [ID] int NOT NULL, [Name] nvarchar(20) NULL, [Colour] int NULL, [valid_from] datetime2(7) NOT NULL, [valid_to] datetime2(7) NOT NULL, [is_current] bit NOT NULL);

CREATE INDEX [asof_items_key] ON [dbo].[items] ([ID], [valid_from]);

CREATE TABLE [dbo].[asof_items_marks] ([ID] int NULL, [asof_at] bigint NULL, [asof_position] nvarchar(200) NULL, [asof_kind] nvarchar(1) NULL, [asof_unavailable] nvarchar(4000) NULL);

CREATE INDEX [asof_items_marks_key] ON [dbo].[asof_items_marks] ([ID], [asof_at]);

SELECT i.index_id, c.name
FROM sys.indexes i
JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id
JOIN sys.columns c ON c.object_id = i.object_id AND c.column_id = k.column_id
WHERE i.object_id = OBJECT_ID(?) AND i.has_filter = 0 AND k.key_ordinal > 0 
ORDER BY i.index_id, k.key_ordinal;

DROP TABLE IF EXISTS #asof_stage;

CREATE TABLE #asof_stage (c0 int NULL, c1 int NULL, c2 nvarchar(40) NULL, c3 bigint NULL);

SELECT CAST(s.c1 AS int), d.[asof_at], d.[asof_position], d.[asof_kind], d.[asof_unavailable] FROM #asof_stage s JOIN [dbo].[asof_items_marks] d ON d.[ID] = CAST(s.c0 AS int) AND d.asof_at >= CAST(s.c3 AS bigint);

SELECT CAST(s.c1 AS int), d.[ID], d.[Name], d.[Colour], d.[valid_from], d.[valid_to], d.[surrogate_key] FROM #asof_stage s CROSS APPLY (SELECT [ID], [Name], [Colour], [valid_from], [valid_to], [surrogate_key] FROM [dbo].[items] o WHERE o.[ID] = CAST(s.c0 AS int) ORDER BY o.[valid_from] DESC OFFSET 0 ROWS FETCH NEXT 1 ROWS ONLY) d;

CREATE TABLE #asof_stage (c0 nvarchar(40) NULL, c1 bit NULL, c2 bigint NULL);

UPDATE d SET [valid_to] = CAST(s.c0 AS datetime2(7)), [is_current] = CAST(s.c1 AS bit) FROM [dbo].[items] d JOIN #asof_stage s ON d.[surrogate_key] = CAST(s.c2 AS bigint);

CREATE TABLE #asof_stage (c0 int NULL, c1 nvarchar(20) NULL, c2 int NULL, c3 nvarchar(40) NULL, c4 nvarchar(40) NULL, c5 bit NULL);

INSERT INTO [dbo].[items] ([ID], [Name], [Colour], [valid_from], [valid_to], [is_current]) SELECT CAST(s.c0 AS int), CAST(s.c1 COLLATE Latin1_General_CI_AS AS nvarchar(20)), CAST(s.c2 AS int), CAST(s.c3 AS datetime2(7)), CAST(s.c4 AS datetime2(7)), CAST(s.c5 AS bit) FROM #asof_stage s;

CREATE TABLE #asof_stage (c0 int NULL, c1 bigint NULL, c2 nvarchar(200) NULL, c3 nvarchar(1) NULL, c4 nvarchar(4000) NULL);

INSERT INTO [dbo].[asof_items_marks] ([ID], [asof_at], [asof_position], [asof_kind], [asof_unavailable]) SELECT CAST(s.c0 AS int), CAST(s.c1 AS bigint), CAST(s.c2 AS nvarchar(200)), CAST(s.c3 AS nvarchar(1)), CAST(s.c4 AS nvarchar(4000)) FROM #asof_stage s;

UPDATE [dbo].[asof_progress] SET complete_through = NULL, table_id = ?, created = ?, least_rows = ?,
  topic = ?, key_columns = ?, data_columns = ?, partitions = ?, receipts = ?,
  load_key = NULL, load_started = NULL
WHERE table_name = ?;

-- A batch with many events of one key

SELECT COUNT(*) FROM (SELECT 1 AS one FROM [dbo].[items] ORDER BY (SELECT NULL) OFFSET 0 ROWS FETCH NEXT 100 ROWS ONLY) x;

SELECT MAX([valid_to]) FROM [dbo].[items] WHERE [valid_to] < CAST(? AS datetime2(7));

CREATE TABLE #asof_stage (c0 int NULL, c1 int NULL, c2 nvarchar(40) NULL, c3 nvarchar(40) NULL, c4 nvarchar(40) NULL);

SELECT CAST(s.c1 AS int), d.[ID], d.[Name], d.[Colour], d.[valid_from], d.[valid_to], d.[surrogate_key] FROM #asof_stage s JOIN [dbo].[items] d ON d.[ID] = CAST(s.c0 AS int) AND d.[valid_to] >= CAST(s.c2 AS datetime2(7)) AND d.[valid_from] >= COALESCE((SELECT MAX(o.[valid_from]) FROM [dbo].[items] o WHERE o.[ID] = CAST(s.c0 AS int) AND (o.[valid_to] > o.[valid_from] OR o.[valid_to] IS NULL) AND o.[valid_from] < CAST(s.c3 AS datetime2(7))), (SELECT MIN(o.[valid_from]) FROM [dbo].[items] o WHERE o.[ID] = CAST(s.c0 AS int)))
AND d.[valid_from] <= COALESCE((SELECT MIN(o.[valid_from]) FROM [dbo].[items] o WHERE o.[ID] = CAST(s.c0 AS int) AND (o.[valid_to] > o.[valid_from] OR o.[valid_to] IS NULL) AND o.[valid_from] > CAST(s.c4 AS datetime2(7))), (SELECT MAX(o.[valid_from]) FROM [dbo].[items] o WHERE o.[ID] = CAST(s.c0 AS int)));

CREATE TABLE #asof_stage (c0 int NULL, c1 int NULL, c2 bigint NULL, c3 bigint NULL);

SELECT CAST(s.c1 AS int), d.[asof_at], d.[asof_position], d.[asof_kind], d.[asof_unavailable] FROM #asof_stage s JOIN [dbo].[asof_items_marks] d ON d.[ID] = CAST(s.c0 AS int) AND d.asof_at >= CAST(s.c2 AS bigint) AND d.asof_at < CAST(s.c3 AS bigint);

-- A late event

SELECT CAST(s.c1 AS int), d.[ID], d.[Name], d.[Colour], d.[valid_from], d.[valid_to], d.[surrogate_key] FROM #asof_stage s JOIN [dbo].[items] d ON d.[ID] = CAST(s.c0 AS int) AND d.[valid_to] >= CAST(s.c2 AS datetime2(7));
