# Sourced with $root set to the checkout: brings .venv up to date, then puts it first on PATH.

# The versions of CPython for which every pin in constraints.txt has wheels.
versions="3.11 3.12 3.13 3.14"

has_wheels() {
    "$1" -c '
import sys, sysconfig
usual = sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
sys.exit(not usual or "%d.%d" % sys.version_info[:2] not in sys.argv[1:])' $versions 2>/dev/null
}

refuse() {
    echo "sparkfcm: error: the pinned packages need CPython ${versions%% *} to ${versions##* }" \
        "(not free-threaded), and $1" >&2
    exit 1
}

choose_python() {
    if [ -e "$root/.venv/bin/python" ] && ! has_wheels "$root/.venv/bin/python"; then
        refuse "$root/.venv has another; delete that folder"
    fi
    if [ -n "${PYTHON:-}" ]; then
        has_wheels "$PYTHON" || refuse "PYTHON=$PYTHON is not one; install one and name that"
        python=$PYTHON
        return
    fi
    for version in 3 $versions; do
        python=python$version
        if has_wheels "$python"; then return; fi
    done
    refuse "none is on PATH; install python${versions##* }, or set PYTHON to one"
}

# The last step of set-up keeps a copy of the pins that it installed.
if ! cmp -s "$root/constraints.txt" "$root/.venv/installed-pins.txt"; then
    choose_python
    # In the background, since a shell passes on no signal while it waits for the foreground.
    (cd "$root" && exec "$python" -m scripts.bootstrap) >&2 &
    trap 'kill -INT $! 2>/dev/null || :; wait; exit 130' INT
    trap 'kill -TERM $! 2>/dev/null || :; wait; exit 143' TERM
    wait $!
    trap - INT TERM
fi
export PATH="$root/.venv/bin:$PATH"
