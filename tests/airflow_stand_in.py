"""As much of Airflow as the docs' DAG uses. Each task's command must be a valid call of a job."""

import shlex
import sys
from contextlib import nullcontext

from sparkfcm.commands.cli import parse


def DAG(dag_id, **schedule):
    return nullcontext()


class BashOperator:
    def __init__(self, *, bash_command, **options):
        call = bash_command.partition("spark-submit.sh ")[2].replace("{{ ds }}", "2027-01-02")
        parse(shlex.split(call))

    def __rshift__(self, next_task):
        return next_task


for name in ("airflow.sdk", "airflow.providers.standard.operators.bash"):
    sys.modules[name] = sys.modules[__name__]
