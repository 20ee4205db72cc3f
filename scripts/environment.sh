# Sourced with $root set to the checkout: brings .venv up to date, then puts it first on PATH.

# The last step of set-up keeps a copy of the pins that it installed.
if ! cmp -s "$root/constraints.txt" "$root/.venv/installed-pins.txt"; then
    found=
    for python in "${PYTHON:-python3}" python3.11 python3.12 python3.13 python3.14; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            found=$python
            break
        fi
    done
    if [ -z "$found" ]; then
        echo "sparkfcm: error: Python 3.11 or newer is needed; put it on PATH or set PYTHON" >&2
        exit 1
    fi
    (cd "$root" && "$found" -m scripts.bootstrap) >&2
fi
export PATH="$root/.venv/bin:$PATH"
