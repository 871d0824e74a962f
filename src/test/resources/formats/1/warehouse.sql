CREATE TABLE $.asof_progress (
  table_name nvarchar(128) NOT NULL PRIMARY KEY, complete_through datetime2(7) NULL, updated_at datetime2(7) NULL,
  topic nvarchar(255) NULL, format_version int NOT NULL, table_id nvarchar(64) NULL, created int NULL,
  least_rows int NULL, key_columns nvarchar(max) NULL, data_columns nvarchar(max) NULL,
  partitions nvarchar(max) NULL, receipts varbinary(max) NULL, load_key bigint NULL, load_started bigint NULL);
INSERT INTO $.asof_progress (table_name, topic, format_version, table_id, created, least_rows, key_columns, data_columns, partitions, receipts) VALUES
  ('dim_items', 'db.shop.items', 1, '', 1, 3, 'id', 'id,name,price,starts,ends', '0=6',
   0x001c303030312d30312d30315430303a30303a30302e303030303030305a0000000000000001000664199a171d7a00066f726967696e3b3000000100000400010001000400),
  ('rates', 'db.shop.items', 1, '', 1, 3, 'id', 'id,name,price,valid_from,valid_to', '0=6+', NULL);

CREATE TABLE $.dim_items (
  surrogate_key bigint IDENTITY(1, 1) PRIMARY KEY, id int NOT NULL, name nvarchar(9), price decimal(9,2), starts date, ends date,
  valid_from datetime2(7) NOT NULL, valid_to datetime2(7) NOT NULL, is_current bit NOT NULL);
INSERT INTO $.dim_items (id, name, price, starts, valid_from, valid_to, is_current) VALUES
  (1, 'a', 1.5, '2023-01-01', '2024-01-01', '2024-04-01', '0'),
  (1, 'c', 2, '2023-06-01', '2024-04-01', '9999-12-31 23:59:59.999999', '1'),
  (2, NULL, 3, '2023-01-01', '2024-01-01', '2024-03-01', '0');
CREATE TABLE $.asof_dim_items_marks (
  id int, asof_at bigint, asof_position nvarchar(200), asof_kind nvarchar(1), asof_unavailable nvarchar(4000));
INSERT INTO $.asof_dim_items_marks VALUES (1, 17067456000000000, '', 'S', NULL);
CREATE TABLE $.asof_dim_items_forgotten (id int, asof_column nvarchar(128));
INSERT INTO $.asof_dim_items_forgotten VALUES (2, 'name');

CREATE TABLE $.rates (
  surrogate_key bigint IDENTITY(1, 1) PRIMARY KEY, id int NOT NULL, name nvarchar(9), price decimal(9,2),
  valid_from datetime2(6), valid_to datetime2(6), tx_from datetime2(6) NOT NULL, tx_to datetime2(6) NOT NULL, is_current bit NOT NULL);
INSERT INTO $.rates (id, name, price, valid_from, valid_to, tx_from, tx_to, is_current) VALUES
  (1, 'a', 1.5, '2023-01-01', '9999-12-31 23:59:59.999999', '2024-01-01', '2024-04-01', '0'),
  (1, 'c', 2, '2023-06-01', '9999-12-31 23:59:59.999999', '2024-04-01', '9999-12-31 23:59:59.999999', '1'),
  (2, 'x', 3, '2023-01-01', '9999-12-31 23:59:59.999999', '2024-01-01', '2024-03-01', '0');
CREATE TABLE $.asof_rates_statements (
  id int, name nvarchar(9), price decimal(9,2), valid_from datetime2(6), valid_to datetime2(6),
  asof_at bigint, asof_position nvarchar(200), asof_kind nvarchar(1), asof_origin uniqueidentifier);
INSERT INTO $.asof_rates_statements VALUES
  (1, 'a', 1.5, '2023-01-01', '9999-12-31 23:59:59.999999', 17040672000000000, '', 'A', 'd0bd571d-c19c-383d-82f0-23c9666c5574'),
  (1, 'a', 1.5, '2023-01-01', '9999-12-31 23:59:59.999999', 17067456000000000, '', 'R', 'd0bd571d-c19c-383d-82f0-23c9666c5574'),
  (1, 'c', 2, '2023-06-01', '9999-12-31 23:59:59.999999', 17119296000000000, '', 'R', 'd0bd571d-c19c-383d-82f0-23c9666c5574'),
  (2, 'x', 3, '2023-01-01', '9999-12-31 23:59:59.999999', 17040672000000000, '', 'A', 'def474a3-13bf-3a00-aeae-8941b2e12620'),
  (2, NULL, NULL, NULL, NULL, 17092512000000000, '', 'D', 'def474a3-13bf-3a00-aeae-8941b2e12620');
