"""spaCy's default pipeline: the parser, and the default word vectors."""

import logging
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from sparkfcm.errors import SparkfcmError
from sparkfcm.install.steps import run_quietly
from sparkfcm.installed import DEFAULT_PIPELINE

logger = logging.getLogger(__name__)

CONDA_PACKAGE = f"spacy-model-{DEFAULT_PIPELINE}=3.8"


def install_pipeline() -> None:
    """Take conda-forge's package where a conda client is on PATH, else spaCy's own download."""
    if conda := shutil.which("micromamba") or shutil.which("conda"):
        try:
            _install_from_conda_forge(conda)
            return
        except SparkfcmError as error:
            logger.warning("%s; trying spaCy's own download", error)
    run_quietly([sys.executable, "-m", "spacy", "download", DEFAULT_PIPELINE, "--ignore-installed"])


def _install_from_conda_forge(conda: str) -> None:
    """The package is pure data, so unpack it without its dependencies and copy it over."""
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "prefix")
        options = ["--yes", "--no-deps", "--override-channels", "--channel", "conda-forge"]
        run_quietly([conda, "create", *options, "--prefix", str(prefix), CONDA_PACKAGE])
        metadata = next(prefix.rglob(f"{DEFAULT_PIPELINE}-*.dist-info"), None)
        if metadata is None:
            raise SparkfcmError(f"{conda} did not unpack {CONDA_PACKAGE}")
        site_packages = Path(sysconfig.get_path("purelib"))
        for folder in (metadata.with_name(DEFAULT_PIPELINE), metadata):
            shutil.copytree(folder, site_packages / folder.name, dirs_exist_ok=True)
