"""Install CPU torch, Horovod and spaCy's pipeline, and compile the kernels.

Whatever is already there is kept, so it is safe to run again, also after an interruption.
Horovod's wheel, the kernels and the vectors are cached in $SPARKFCM_CACHE (~/.cache/sparkfcm).

example:
  sparkfcm setup
"""

import argparse
import logging

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """This job has only the shared options."""


def needs_spark(args: argparse.Namespace) -> bool:
    return False


def run(args: argparse.Namespace) -> None:
    from sparkfcm.install.parts import install_missing_parts
    from sparkfcm.install.prerequisites import require_java
    from sparkfcm.install.steps import one_at_a_time

    require_java()
    with one_at_a_time("setup"):
        install_missing_parts()
        _fill_caches()
    logger.info("Set-up is complete.")


def _fill_caches() -> None:
    """Runs last, since these imports may need the parts just installed."""
    from sparkfcm.install.steps import step
    from sparkfcm.installed import DEFAULT_PIPELINE
    from sparkfcm.spark.class_archive import make_class_archive
    from sparkfcm.training.warm_up import warm_up
    from sparkfcm.vectors.sources import load_vectors

    with step("Compiling the kernels"):
        warm_up()
    with step("Preparing the word vectors"):
        load_vectors(DEFAULT_PIPELINE)
    with step("Recording Spark's classes, for a quicker start"):
        make_class_archive()
