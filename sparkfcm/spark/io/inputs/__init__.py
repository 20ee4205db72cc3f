"""From the files that a user names (`files`) to records on the executors (`records`)."""
