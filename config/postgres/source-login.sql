-- The source's login. Run with:
--   psql -d sales -v password=... -v schema=public -f source-login.sql
CREATE ROLE asof_source LOGIN PASSWORD :'password';

-- Reads the tables and their history.
GRANT USAGE ON SCHEMA :"schema" TO asof_source;
GRANT SELECT ON ALL TABLES IN SCHEMA :"schema" TO asof_source;

-- Sees open transactions.
GRANT pg_read_all_stats TO asof_source;
