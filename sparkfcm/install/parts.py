"""The parts that set-up installs, in order, each with the way to tell that it is there."""

from sparkfcm import installed
from sparkfcm.install.horovod import has_our_horovod, install_horovod, install_torch
from sparkfcm.install.pipeline import install_pipeline
from sparkfcm.install.steps import installing, is_unfinished

PARTS = [
    ("CPU torch", installed.torch_version, install_torch),
    ("Horovod", has_our_horovod, install_horovod),
    (f"spaCy's {installed.DEFAULT_PIPELINE}", installed.has_pipeline, install_pipeline),
]


def install_missing_parts() -> None:
    for name, is_present, install in PARTS:
        if is_unfinished(name) or not is_present():
            with installing(name):
                install()
