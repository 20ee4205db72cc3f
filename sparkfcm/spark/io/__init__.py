"""Reading and writing at any URI: input files, stored tables and models."""
