-- A dimension in a common hand-made style, and a fact table that points at it.
CREATE TABLE dbo.DimTickers (
    TickerKey          int IDENTITY(1, 1) NOT NULL PRIMARY KEY,
    Symbol             nvarchar(10)  NOT NULL,
    CompanyName        nvarchar(100) NOT NULL,
    SourceSystem       nvarchar(50)  NOT NULL,
    SourceSystemKey    nvarchar(50)  NOT NULL,
    EffectiveFrom      datetime      NOT NULL,
    EffectiveTo        datetime      NOT NULL,
    IsMostRecentRecord bit           NOT NULL,
    CreatedBy          nvarchar(50)  NOT NULL,
    CreatedOn          datetime      NOT NULL,
    UpdatedBy          nvarchar(50)  NULL,
    UpdatedOn          datetime      NULL,
    RowHash AS HASHBYTES('SHA2_256', CompanyName)
);
CREATE INDEX IX_DimTickers_Symbol ON dbo.DimTickers (Symbol, EffectiveFrom);

CREATE TABLE dbo.FactPrices (
    TickerKey int NOT NULL REFERENCES dbo.DimTickers (TickerKey),
    Price     decimal(18, 4) NOT NULL
);
