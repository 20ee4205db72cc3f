"""What all jobs share at the terminal: argument parsing, tables, the spark-submit launcher."""
