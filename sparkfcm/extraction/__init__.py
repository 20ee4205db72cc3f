"""A batch of documents in, entity and relation rows out."""
