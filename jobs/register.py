"""spark-submit's entry to `sparkfcm register`."""

from sparkfcm.commands.console.entry import run_job

if __name__ == "__main__":
    run_job(__file__)
