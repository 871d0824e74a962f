-- Generated rows for the tables of source.sql.

CREATE TABLE Application.Numbers (n int NOT NULL PRIMARY KEY);
INSERT INTO Application.Numbers
SELECT 1 + a.d + 10 * b.d + 100 * c.d
FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) a(d)
CROSS JOIN (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) b(d)
CROSS JOIN (VALUES (0), (1)) c(d);

INSERT INTO Warehouse.Colors (ColorID, ColorName)
VALUES (1, N'Red'), (2, N'Blue'), (3, N'Green'), (4, N'Black'), (5, N'White');
INSERT INTO Warehouse.PackageTypes (PackageTypeID, PackageTypeName)
VALUES (1, N'Each'), (2, N'Bag'), (3, N'Box'), (4, N'Carton');
INSERT INTO Warehouse.StockItems (
    StockItemID, StockItemName, ColorID, UnitPackageID, OuterPackageID, LeadTimeDays, QuantityPerOuter,
    IsChillerStock, TaxRate, UnitPrice, TypicalWeightPerUnit)
SELECT n, CONCAT(N'Item ', n), NULLIF(n % 6, 0), 1 + n % 2, 3 + n % 2, 7 + n % 14, 1 + n % 12,
       CAST(n % 2 AS bit), 15, 5 + n % 40, 0.25
FROM Application.Numbers;

INSERT INTO Application.People (PersonID, FullName, PreferredName, IsEmployee, IsSalesperson)
SELECT n, CONCAT(N'Person ', n), CONCAT(N'P', n), CAST(n % 2 AS bit), CAST(n % 3 AS bit)
FROM Application.Numbers WHERE n <= 20;
INSERT INTO Application.Countries (CountryID, CountryName, Continent, Region, Subregion)
SELECT n, CONCAT(N'Country ', n), N'Europe', N'Europe', N'Northern Europe'
FROM Application.Numbers WHERE n <= 3;
INSERT INTO Application.StateProvinces (
    StateProvinceID, StateProvinceCode, StateProvinceName, CountryID, SalesTerritory)
SELECT n, CONCAT(N'S', n), CONCAT(N'Province ', n), 1 + n % 3, N'North'
FROM Application.Numbers WHERE n <= 10;
INSERT INTO Application.Cities (CityID, CityName, StateProvinceID, Location, LatestRecordedPopulation)
SELECT n, CONCAT(N'City ', n), 1 + n % 10,
       CAST(0xE6100000010C00000000000049400000000000002440 AS geography), NULLIF(n % 7, 0) * 1000
FROM Application.Numbers;
INSERT INTO Application.PaymentMethods (PaymentMethodID, PaymentMethodName)
VALUES (1, N'Cash'), (2, N'Card'), (3, N'Transfer');
INSERT INTO Application.TransactionTypes (TransactionTypeID, TransactionTypeName)
VALUES (1, N'Invoice'), (2, N'Credit Note'), (3, N'Refund');

INSERT INTO Sales.BuyingGroups (BuyingGroupID, BuyingGroupName) VALUES (1, N'Group 1'), (2, N'Group 2');
INSERT INTO Sales.CustomerCategories (CustomerCategoryID, CustomerCategoryName)
VALUES (1, N'Shop'), (2, N'Wholesaler'), (3, N'Agent');
INSERT INTO Sales.Customers (
    CustomerID, CustomerName, BillToCustomerID, CustomerCategoryID, BuyingGroupID,
    PrimaryContactPersonID, DeliveryPostalCode)
SELECT n, CONCAT(N'Customer ', n), 1 + (n - 1) / 10 * 10, 1 + n % 3, NULLIF(n % 3, 0), 1 + n % 20,
       CONCAT(N'9', 1000 + n)
FROM Application.Numbers WHERE n <= 40;

INSERT INTO Purchasing.SupplierCategories (SupplierCategoryID, SupplierCategoryName)
VALUES (1, N'Toys'), (2, N'Packaging');
INSERT INTO Purchasing.Suppliers (
    SupplierID, SupplierName, SupplierCategoryID, PrimaryContactPersonID, PaymentDays, DeliveryPostalCode)
SELECT n, CONCAT(N'Supplier ', n), 1 + n % 2, 1 + n % 20, 30, CONCAT(N'8', 1000 + n)
FROM Application.Numbers WHERE n <= 10;

DROP TABLE Application.Numbers;
