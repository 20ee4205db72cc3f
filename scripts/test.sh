#!/bin/sh
# Run the tests, setting up .venv on first use. Arguments go to pytest, such as -m "not spark".
set -eu
root=$(dirname "$(dirname "$(realpath "$0")")")
. "$root/scripts/environment.sh"
cd "$root"
exec pytest "$@"
