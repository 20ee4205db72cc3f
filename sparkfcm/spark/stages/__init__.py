"""The Spark stages that jobs and estimators share."""
