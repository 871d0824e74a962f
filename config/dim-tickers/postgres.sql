-- A dimension in a common hand-made style, and a fact table that points at it.
CREATE TABLE public.DimTickers (
    TickerKey          int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    Symbol             varchar(10)  NOT NULL,
    CompanyName        varchar(100) NOT NULL,
    SourceSystem       varchar(50)  NOT NULL,
    SourceSystemKey    varchar(50)  NOT NULL,
    EffectiveFrom      timestamp(3) NOT NULL,
    EffectiveTo        timestamp(3) NOT NULL,
    IsMostRecentRecord boolean      NOT NULL,
    CreatedBy          varchar(50)  NOT NULL,
    CreatedOn          timestamp(3) NOT NULL,
    UpdatedBy          varchar(50),
    UpdatedOn          timestamp(3),
    RowHash            text GENERATED ALWAYS AS (md5(CompanyName)) STORED
);
CREATE INDEX ON public.DimTickers (Symbol, EffectiveFrom);

CREATE TABLE public.FactPrices (
    TickerKey int NOT NULL REFERENCES public.DimTickers (TickerKey),
    Price     numeric(18, 4) NOT NULL
);
