"""Pipeline stages and a SQL function, for PySpark code in its own session."""
