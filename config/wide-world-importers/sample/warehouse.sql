-- Stand-ins for the tables of WideWorldImportersDW that AsOf writes, for the demo, the compose stack
-- and the tests. Microsoft's own database needs none of this.

CREATE SEQUENCE Sequences.LineageKey AS int START WITH 1;
CREATE TABLE Integration.Lineage (
    [Lineage Key] int NOT NULL DEFAULT (NEXT VALUE FOR Sequences.LineageKey) PRIMARY KEY,
    [Data Load Started] datetime2(7) NOT NULL, [Table Name] sysname NOT NULL,
    [Data Load Completed] datetime2(7) NULL, [Was Successful] bit NOT NULL,
    [Source System Cutoff Time] datetime2(7) NOT NULL);
CREATE TABLE Integration.[ETL Cutoff] (
    [Table Name] sysname NOT NULL PRIMARY KEY, [Cutoff Time] datetime2(7) NOT NULL);

CREATE SEQUENCE Sequences.StockItemKey AS int START WITH 1;
CREATE TABLE Dimension.[Stock Item] (
    [Stock Item Key] int NOT NULL DEFAULT (NEXT VALUE FOR Sequences.StockItemKey) PRIMARY KEY,
    [WWI Stock Item ID] int NOT NULL, [Stock Item] nvarchar(100) NOT NULL,
    [Color] nvarchar(20) NOT NULL, [Selling Package] nvarchar(50) NOT NULL,
    [Buying Package] nvarchar(50) NOT NULL, [Brand] nvarchar(50) NOT NULL,
    [Size] nvarchar(20) NOT NULL, [Lead Time Days] int NOT NULL,
    [Quantity Per Outer] int NOT NULL, [Is Chiller Stock] bit NOT NULL,
    [Barcode] nvarchar(50) NULL, [Tax Rate] decimal(18,3) NOT NULL,
    [Unit Price] decimal(18,2) NOT NULL, [Recommended Retail Price] decimal(18,2) NULL,
    [Typical Weight Per Unit] decimal(18,3) NOT NULL, [Photo] varbinary(max) NULL,
    [Valid From] datetime2(7) NOT NULL, [Valid To] datetime2(7) NOT NULL,
    [Lineage Key] int NOT NULL);
CREATE INDEX IX_StockItem ON Dimension.[Stock Item] ([WWI Stock Item ID], [Valid From], [Valid To]);
INSERT INTO Dimension.[Stock Item] VALUES (
    0, 0, N'Unknown', N'N/A', N'N/A', N'N/A', N'N/A', N'N/A', 0, 0, '0', NULL, 0, 0, NULL, 0,
    NULL, '2013-01-01', '9999-12-31 23:59:59.999999', 0);

CREATE SEQUENCE Sequences.CustomerKey AS int START WITH 1;
CREATE TABLE Dimension.[Customer] (
    [Customer Key] int NOT NULL DEFAULT (NEXT VALUE FOR Sequences.CustomerKey) PRIMARY KEY,
    [WWI Customer ID] int NOT NULL, [Customer] nvarchar(100) NOT NULL,
    [Bill To Customer] nvarchar(100) NOT NULL, [Category] nvarchar(50) NOT NULL,
    [Buying Group] nvarchar(50) NOT NULL, [Primary Contact] nvarchar(50) NOT NULL,
    [Postal Code] nvarchar(10) NOT NULL, [Valid From] datetime2(7) NOT NULL,
    [Valid To] datetime2(7) NOT NULL, [Lineage Key] int NOT NULL);
CREATE INDEX IX_Customer ON Dimension.[Customer] ([WWI Customer ID], [Valid From], [Valid To]);
INSERT INTO Dimension.[Customer] VALUES (
    0, 0, N'Unknown', N'N/A', N'N/A', N'N/A', N'N/A', N'N/A', '2013-01-01',
    '9999-12-31 23:59:59.999999', 0);

CREATE SEQUENCE Sequences.SupplierKey AS int START WITH 1;
CREATE TABLE Dimension.[Supplier] (
    [Supplier Key] int NOT NULL DEFAULT (NEXT VALUE FOR Sequences.SupplierKey) PRIMARY KEY,
    [WWI Supplier ID] int NOT NULL, [Supplier] nvarchar(100) NOT NULL,
    [Category] nvarchar(50) NOT NULL, [Primary Contact] nvarchar(50) NOT NULL,
    [Supplier Reference] nvarchar(20) NULL, [Payment Days] int NOT NULL,
    [Postal Code] nvarchar(10) NOT NULL, [Valid From] datetime2(7) NOT NULL,
    [Valid To] datetime2(7) NOT NULL, [Lineage Key] int NOT NULL);
CREATE INDEX IX_Supplier ON Dimension.[Supplier] ([WWI Supplier ID], [Valid From], [Valid To]);
INSERT INTO Dimension.[Supplier] VALUES (
    0, 0, N'Unknown', N'N/A', N'N/A', NULL, 0, N'N/A', '2013-01-01',
    '9999-12-31 23:59:59.999999', 0);

CREATE SEQUENCE Sequences.CityKey AS int START WITH 1;
CREATE TABLE Dimension.[City] (
    [City Key] int NOT NULL DEFAULT (NEXT VALUE FOR Sequences.CityKey) PRIMARY KEY,
    [WWI City ID] int NOT NULL, [City] nvarchar(50) NOT NULL,
    [State Province] nvarchar(50) NOT NULL, [Country] nvarchar(60) NOT NULL,
    [Continent] nvarchar(30) NOT NULL, [Sales Territory] nvarchar(50) NOT NULL,
    [Region] nvarchar(30) NOT NULL, [Subregion] nvarchar(30) NOT NULL,
    [Location] geography NULL, [Latest Recorded Population] bigint NOT NULL,
    [Valid From] datetime2(7) NOT NULL, [Valid To] datetime2(7) NOT NULL,
    [Lineage Key] int NOT NULL);
CREATE INDEX IX_City ON Dimension.[City] ([WWI City ID], [Valid From], [Valid To]);
INSERT INTO Dimension.[City] VALUES (
    0, 0, N'Unknown', N'N/A', N'N/A', N'N/A', N'N/A', N'N/A', N'N/A', NULL, 0, '2013-01-01',
    '9999-12-31 23:59:59.999999', 0);

CREATE SEQUENCE Sequences.EmployeeKey AS int START WITH 1;
CREATE TABLE Dimension.[Employee] (
    [Employee Key] int NOT NULL DEFAULT (NEXT VALUE FOR Sequences.EmployeeKey) PRIMARY KEY,
    [WWI Employee ID] int NOT NULL, [Employee] nvarchar(50) NOT NULL,
    [Preferred Name] nvarchar(50) NOT NULL, [Is Salesperson] bit NOT NULL,
    [Photo] varbinary(max) NULL, [Valid From] datetime2(7) NOT NULL,
    [Valid To] datetime2(7) NOT NULL, [Lineage Key] int NOT NULL);
CREATE INDEX IX_Employee ON Dimension.[Employee] ([WWI Employee ID], [Valid From], [Valid To]);
INSERT INTO Dimension.[Employee] VALUES (
    0, 0, N'Unknown', N'N/A', '0', NULL, '2013-01-01', '9999-12-31 23:59:59.999999', 0);

CREATE SEQUENCE Sequences.PaymentMethodKey AS int START WITH 1;
CREATE TABLE Dimension.[Payment Method] (
    [Payment Method Key] int NOT NULL DEFAULT (NEXT VALUE FOR Sequences.PaymentMethodKey) PRIMARY KEY,
    [WWI Payment Method ID] int NOT NULL, [Payment Method] nvarchar(50) NOT NULL,
    [Valid From] datetime2(7) NOT NULL, [Valid To] datetime2(7) NOT NULL,
    [Lineage Key] int NOT NULL);
CREATE INDEX IX_PaymentMethod ON Dimension.[Payment Method] ([WWI Payment Method ID], [Valid From], [Valid To]);
INSERT INTO Dimension.[Payment Method] VALUES (
    0, 0, N'Unknown', '2013-01-01', '9999-12-31 23:59:59.999999', 0);

CREATE SEQUENCE Sequences.TransactionTypeKey AS int START WITH 1;
CREATE TABLE Dimension.[Transaction Type] (
    [Transaction Type Key] int NOT NULL DEFAULT (NEXT VALUE FOR Sequences.TransactionTypeKey) PRIMARY KEY,
    [WWI Transaction Type ID] int NOT NULL, [Transaction Type] nvarchar(50) NOT NULL,
    [Valid From] datetime2(7) NOT NULL, [Valid To] datetime2(7) NOT NULL,
    [Lineage Key] int NOT NULL);
CREATE INDEX IX_TransactionType ON Dimension.[Transaction Type] ([WWI Transaction Type ID], [Valid From], [Valid To]);
INSERT INTO Dimension.[Transaction Type] VALUES (
    0, 0, N'Unknown', '2013-01-01', '9999-12-31 23:59:59.999999', 0);
