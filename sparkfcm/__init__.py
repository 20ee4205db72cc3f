"""Relations and entity classes from a large corpus, on Spark."""
