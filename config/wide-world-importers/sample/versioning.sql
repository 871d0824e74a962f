-- Makes every table of the database temporal, with its rows valid from 2020.
DECLARE @add nvarchar(max) = N'', @start nvarchar(max) = N'';

SELECT @add += CONCAT(
           N'ALTER TABLE ', name, N' ADD',
           N' ValidFrom datetime2(7) GENERATED ALWAYS AS ROW START NOT NULL DEFAULT ''2020-01-01'',',
           N' ValidTo datetime2(7) GENERATED ALWAYS AS ROW END NOT NULL',
           N' DEFAULT ''9999-12-31 23:59:59.9999999'', PERIOD FOR SYSTEM_TIME (ValidFrom, ValidTo); '),
       @start += CONCAT(
           N'ALTER TABLE ', name, N' SET (SYSTEM_VERSIONING = ON (HISTORY_TABLE = ', name, N'_Archive)); ')
FROM (SELECT CONCAT(SCHEMA_NAME(schema_id), N'.', name) AS name FROM sys.tables) t;

EXEC (@add);
EXEC (@start);
