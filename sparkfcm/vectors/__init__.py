"""Word identity and word vectors."""
