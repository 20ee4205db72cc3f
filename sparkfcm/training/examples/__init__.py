"""From documents to examples that are counted, encoded on disk, and split into train and dev."""
