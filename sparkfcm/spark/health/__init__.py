"""Whether the driver and the executors have what the jobs need, and if not, the fix."""
