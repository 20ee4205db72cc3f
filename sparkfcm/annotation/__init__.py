"""The layers that an input lacks, by spaCy."""
