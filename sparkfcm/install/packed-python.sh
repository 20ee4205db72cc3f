#!/bin/sh
# `bin/python` of a packed environment: runs its own interpreter, wherever it was unpacked.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
export PYTHONHOME="$root" PYTHONNOUSERSITE=1
export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$root/packages"
export LD_LIBRARY_PATH="$root/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"

# An executor may have no home, and the archive may be read-only. Start from the packed kernels.
if [ -z "${SPARKFCM_CACHE:-}" ]; then
    export SPARKFCM_CACHE="$PWD/sparkfcm-cache"
    if mkdir "$SPARKFCM_CACHE" 2>/dev/null && [ -d "$root/kernels" ]; then
        cp -R "$root/kernels" "$SPARKFCM_CACHE"
        chmod -R u+w "$SPARKFCM_CACHE"
    fi
fi
exec "$root/libexec/python" "$@"
