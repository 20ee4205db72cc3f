"""Feature templates: one kernel each, and a row in `table.py`."""
