"""Measures sparkfcm beside the papers and its peers. `docs/` has the commands and results."""
