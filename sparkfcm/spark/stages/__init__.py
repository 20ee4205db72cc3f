"""What each job runs on Spark, a module a job, and the checks and statistics that they share."""
