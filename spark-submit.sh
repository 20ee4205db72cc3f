#!/bin/sh
# Run a job through spark-submit, setting up .venv on first use.
# usage: ./spark-submit.sh [SPARK-SUBMIT OPTIONS --] JOB ARGS
set -eu
root=$(dirname "$(realpath "$0")")
. "$root/scripts/environment.sh"
exec python -P -m sparkfcm.commands.console.submit "$root/jobs" "$@"
