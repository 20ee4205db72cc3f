"""Models in the hands of Python code, with no JVM."""
