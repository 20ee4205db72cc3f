"""Reading and publishing the stored tables."""
