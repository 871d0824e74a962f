-- The latest instant up to which facts can be loaded: every dimension is complete through it. A fact
-- that is loaded past it can find no row, or one that is about to be closed. The cutoff is NULL until
-- each of the seven has reported.
CREATE VIEW Integration.[Safe Fact Cutoff] AS
SELECT CASE WHEN COUNT(*) = 7 THEN MIN([Cutoff Time]) END AS [Cutoff Time]
FROM Integration.[ETL Cutoff]
WHERE [Table Name] IN (
    N'City', N'Customer', N'Employee', N'Payment Method', N'Stock Item', N'Supplier', N'Transaction Type');
