"""This whole Python as one archive that runs from any folder, on a machine that has no Python."""

import os
import site
import sys
import sysconfig
import tarfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from sparkfcm.cache import cache_folder
from sparkfcm.errors import SparkfcmError, UsageError

_PACKAGE = Path(__file__).parent.parent
_STANDARD_LIBRARY = f"{sys.platlibdir}/python{sysconfig.get_python_version()}"

_LEFT_OUT = (
    f"{_STANDARD_LIBRARY}/site-packages",
    f"{_STANDARD_LIBRARY}/config-*",
    f"{_STANDARD_LIBRARY}/test",
    "packages/*__editable__*",  # leads to a checkout
    "packages/pyspark/jars",  # the executors have their own Spark
    "packages/torch/include",
    "packages/torch/test",
)


def write_archive(output: Path, compression: int) -> None:
    """Write `output` whole or not at all."""
    if not output.name.endswith((".tar.gz", ".tgz")):
        raise UsageError(f"Spark goes by an archive's name, so {output} must end in .tar.gz")
    draft = output.with_name(f".{output.name}.{os.getpid()}")
    try:
        with tarfile.open(
            draft, "w:gz", compresslevel=compression, dereference=True, format=tarfile.GNU_FORMAT
        ) as archive:
            for name, file in contents().items():
                archive.add(file, name, filter=_for_any_user)
        draft.replace(output)
    except OSError as error:
        raise SparkfcmError(f"cannot pack {output}: {error}") from error
    finally:
        draft.unlink(missing_ok=True)


def contents() -> dict[str, Path]:
    """Each name in the archive, with its file. Of two sources for one name, the first counts."""
    sites = [*site.getsitepackages(), site.getusersitepackages()]
    trees = [
        ("bin/python", Path(__file__).with_name("packed-python.sh")),
        ("libexec/python", Path(sys.executable)),
        (_STANDARD_LIBRARY, Path(sysconfig.get_path("stdlib"))),
        *((f"lib/{library.name}", library) for library in _shared_libraries()),
        ("packages/sparkfcm", _PACKAGE),
        *(("packages", Path(folder)) for folder in sys.path if folder in sites),
        ("kernels", cache_folder("kernels")),
    ]
    return dict(member for name, path in reversed(trees) for member in _files(name, path))


def _shared_libraries() -> list[Path]:
    """libpython and, for a Python with a prefix of its own such as conda's, those beside it."""
    pattern = "libpython3*.so*" if sys.base_prefix in ("/usr", "/usr/local") else "*.so*"
    return list(Path(sys.base_prefix, sys.platlibdir).glob(pattern))


def _files(name: str, path: Path) -> Iterator[tuple[str, Path]]:
    if any(fnmatch(name, pattern) for pattern in _LEFT_OUT):
        return
    if path.is_dir():
        for child in sorted(path.iterdir()):
            yield from _files(f"{name}/{child.name}", child)
    elif path.is_file():
        yield name, path


def _for_any_user(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.mode = 0o755 if member.mode & 0o100 or member.name == "bin/python" else 0o644
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member
