"""Shows a training's epochs as they end."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sparkfcm.commands.console.progress import draws_bars
from sparkfcm.progress import Status, watched

logger = logging.getLogger(__name__)


@contextmanager
def showing_epochs(most: int) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Yield what `Training` takes as `on_progress`."""
    status = Status("Training", 0, most, "epochs", may_end_early=True)

    def on_epoch(report: Mapping[str, Any]) -> None:
        nonlocal status
        epoch, loss, f1 = report["epoch"], f"loss {report['loss']:.4f}", report.get("dev_f1")
        score = None if f1 is None else f"dev F1 {100 * f1:.1f}"
        name, seconds = f"epoch {epoch}", report["seconds"]
        status = status._replace(done=epoch, note=score or loss, rate=1 / seconds)
        if total := report.get("refit_epochs"):
            name = f"refit on all data, {name} of {total}"
            status = status._replace(title="Refitting", total=total, may_end_early=False)
        if not draws_bars():
            measures = ", ".join(filter(None, [loss, score]))
            logger.info("  %s: %s (%.1f s)", name, measures, seconds)

    with watched(lambda: status):
        yield on_epoch
