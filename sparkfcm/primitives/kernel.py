"""`@kernel`: numba compilation, cached once a host and never stale.

Numba's own cache sits beside the source and notices changes only in the file that defines a
function. Ours sits in the user's cache folder, under a fingerprint of that file and of all that it
takes from this package, since numba compiles callees and constants into the caller.

All use of numba's private parts starts here, which is why `pyproject.toml` bounds its version.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils as cgutils
from numba.core.caching import CompileResultCacheImpl, FunctionCache, _CacheLocator
from numba.extending import register_jitable

from sparkfcm.cache import filled_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_CONFIG: Any = numba.config

_OPTIONS: dict[str, Any] = {
    # Reordered sums let loops vectorize. NaN and infinity keep their meaning, so divergence shows.
    "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"},
    "error_model": "numpy",
    # Without numba's runtime a kernel cannot allocate, and pays for no reference counts.
    "_nrt": False,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile a function that fills arrays made by its caller. Nothing checks its bounds."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if function.__module__.startswith("sparkfcm."):
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a small step into the kernels that call it."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


@cache
def fingerprint(module_name: str) -> str:
    """Hash a module's source with the constants and the modules that it imports from here."""
    module = sys.modules[module_name]
    digest = hashlib.sha256(f"{numba.__version__} {_CONFIG.BOUNDSCHECK}".encode())
    digest.update(inspect.getsource(module).encode())
    for name, value in sorted(vars(module).items()):
        origin = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
        if isinstance(value, int | float):
            digest.update(f"{name}={value}".encode())
        elif str(origin).startswith("sparkfcm.") and origin != module_name:
            digest.update(fingerprint(origin).encode())
    return digest.hexdigest()[:16]


class _Locator(_CacheLocator):
    """Tells numba where a kernel's compiled code is kept."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file = file
        self._module = function.__module__

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(filled_folder(f"kernels/{self._module}-{self.get_source_stamp()}"))

    def get_source_stamp(self) -> str:
        return fingerprint(self._module)

    def get_disambiguator(self) -> str:
        return ""


class _Storage(CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class _KernelCache(FunctionCache):
    _impl_class = _Storage

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first import its whole compiler, which takes longer than all our kernels."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        """A full or read-only cache only costs the next process the time to compile."""
        with suppress(OSError):
            super().save_overload(sig, data)
