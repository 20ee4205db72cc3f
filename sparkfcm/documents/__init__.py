"""The documents table and its validation."""
