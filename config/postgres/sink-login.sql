-- The sink's login. Run with:
--   psql -d warehouse -v password=... -v schema=dim -f sink-login.sql
CREATE ROLE asof_sink LOGIN PASSWORD :'password';

-- Creates asof_progress and a side table beside each dimension, and any dimension that is missing.
GRANT USAGE, CREATE ON SCHEMA :"schema" TO asof_sink;

-- Writes the dimensions that exist already.
GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA :"schema" TO asof_sink;
GRANT USAGE ON ALL SEQUENCES IN SCHEMA :"schema" TO asof_sink;
