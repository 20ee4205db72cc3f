"""One HTML page about a model's scores, which needs no script and no other file."""

from collections.abc import Mapping, Sequence

import jinja2

from sparkfcm.evaluation.counts import Counts
from sparkfcm.evaluation.metrics import LEAK_SHARE
from sparkfcm.evaluation.mistakes import Mistake
from sparkfcm.evaluation.report.figures import describe_setting
from sparkfcm.models.model import Model

MISTAKES_SHOWN = 15
"""Of wrong outputs, and again of misses, in each setting."""

SIGNATURE = "<!doctype html>\n<!-- sparkfcm report -->\n"
"""Every report starts with this."""


def render_report(
    model: Model,
    counts: Mapping[str, Counts],
    mistakes: Mapping[str, Sequence[Mistake]],
    *,
    name: str,
    data: str,
) -> str:
    """`counts` and `mistakes` are by setting. `name` and `data` say what was scored on what."""
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"percent": lambda share: f"{100 * share:.1f}", "number": "{:,}".format}
    settings = [
        describe_setting(own, model.calibration.threshold)
        | {"name": setting, "mistakes": mistakes.get(setting, [])}
        for setting, own in counts.items()
    ]
    return SIGNATURE + pages.get_template("page.html").render(
        model=model, name=name, data=data, settings=settings, leak_share=LEAK_SHARE
    )
