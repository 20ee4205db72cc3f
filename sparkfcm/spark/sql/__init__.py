"""SQL over the output tables: their views, and queries that only read."""
