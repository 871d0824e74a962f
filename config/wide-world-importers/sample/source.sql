-- Stand-ins for the temporal tables of WideWorldImporters, with the columns that the dimensions use,
-- for the demo, the compose stack and the tests. versioning.sql makes them temporal.

CREATE TABLE Warehouse.Colors (ColorID int NOT NULL, ColorName nvarchar(20) NOT NULL, PRIMARY KEY (ColorID));
CREATE TABLE Warehouse.PackageTypes (
    PackageTypeID int NOT NULL, PackageTypeName nvarchar(50) NOT NULL, PRIMARY KEY (PackageTypeID));
CREATE TABLE Warehouse.StockItems (
    StockItemID int NOT NULL, StockItemName nvarchar(100) NOT NULL, ColorID int NULL,
    UnitPackageID int NOT NULL, OuterPackageID int NOT NULL, Brand nvarchar(50) NULL,
    Size nvarchar(20) NULL, LeadTimeDays int NOT NULL, QuantityPerOuter int NOT NULL,
    IsChillerStock bit NOT NULL, Barcode nvarchar(50) NULL, TaxRate decimal(18,3) NOT NULL,
    UnitPrice decimal(18,2) NOT NULL, RecommendedRetailPrice decimal(18,2) NULL,
    TypicalWeightPerUnit decimal(18,3) NOT NULL, MarketingComments nvarchar(max) NULL,
    Photo varbinary(max) NULL, PRIMARY KEY (StockItemID));

CREATE TABLE Application.People (
    PersonID int NOT NULL, FullName nvarchar(50) NOT NULL, PreferredName nvarchar(50) NOT NULL,
    IsEmployee bit NOT NULL, IsSalesperson bit NOT NULL, Photo varbinary(max) NULL, PRIMARY KEY (PersonID));
CREATE TABLE Application.Countries (
    CountryID int NOT NULL, CountryName nvarchar(60) NOT NULL, LatestRecordedPopulation bigint NULL,
    Continent nvarchar(30) NOT NULL, Region nvarchar(30) NOT NULL, Subregion nvarchar(30) NOT NULL,
    PRIMARY KEY (CountryID));
CREATE TABLE Application.StateProvinces (
    StateProvinceID int NOT NULL, StateProvinceCode nvarchar(5) NOT NULL,
    StateProvinceName nvarchar(50) NOT NULL, CountryID int NOT NULL, SalesTerritory nvarchar(50) NOT NULL,
    LatestRecordedPopulation bigint NULL, PRIMARY KEY (StateProvinceID));
CREATE TABLE Application.Cities (
    CityID int NOT NULL, CityName nvarchar(50) NOT NULL, StateProvinceID int NOT NULL,
    Location geography NULL, LatestRecordedPopulation bigint NULL, PRIMARY KEY (CityID));
CREATE TABLE Application.PaymentMethods (
    PaymentMethodID int NOT NULL, PaymentMethodName nvarchar(50) NOT NULL, PRIMARY KEY (PaymentMethodID));
CREATE TABLE Application.TransactionTypes (
    TransactionTypeID int NOT NULL, TransactionTypeName nvarchar(50) NOT NULL, PRIMARY KEY (TransactionTypeID));

CREATE TABLE Sales.BuyingGroups (
    BuyingGroupID int NOT NULL, BuyingGroupName nvarchar(50) NOT NULL, PRIMARY KEY (BuyingGroupID));
CREATE TABLE Sales.CustomerCategories (
    CustomerCategoryID int NOT NULL, CustomerCategoryName nvarchar(50) NOT NULL, PRIMARY KEY (CustomerCategoryID));
CREATE TABLE Sales.Customers (
    CustomerID int NOT NULL, CustomerName nvarchar(100) NOT NULL, BillToCustomerID int NOT NULL,
    CustomerCategoryID int NOT NULL, BuyingGroupID int NULL, PrimaryContactPersonID int NOT NULL,
    DeliveryPostalCode nvarchar(10) NOT NULL, CreditLimit decimal(18,2) NULL, PRIMARY KEY (CustomerID));

CREATE TABLE Purchasing.SupplierCategories (
    SupplierCategoryID int NOT NULL, SupplierCategoryName nvarchar(50) NOT NULL, PRIMARY KEY (SupplierCategoryID));
CREATE TABLE Purchasing.Suppliers (
    SupplierID int NOT NULL, SupplierName nvarchar(100) NOT NULL, SupplierCategoryID int NOT NULL,
    PrimaryContactPersonID int NOT NULL, SupplierReference nvarchar(20) NULL, PaymentDays int NOT NULL,
    DeliveryPostalCode nvarchar(10) NOT NULL, PRIMARY KEY (SupplierID));
