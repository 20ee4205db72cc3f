import argparse

import pytest

from sparkfcm.commands.console.parser import Parser
from sparkfcm.errors import UsageError


@pytest.fixture
def parse(tmp_path):
    def parse_with_config(toml, *argv):
        parser = Parser(prog="tool")
        job = parser.add_subparsers().add_parser("train").add_subparsers().add_parser("relations")
        job.add_argument("--output", required=True)
        job.add_argument("--workers", type=int, default=1)
        job.add_argument("--model", choices=["fcm", "hybrid"], default="hybrid")
        job.add_argument("--fine-tune", action="store_true")
        job.add_argument("--no-cache", action="store_false", dest="cache")
        job.add_argument("--shuffle", action=argparse.BooleanOptionalAction, default=True)
        job.add_argument("--batch", action="append")
        parser.add_shared_options()
        config = tmp_path / "settings.toml"
        config.write_text(toml, encoding="utf-8", newline="")
        return parser.parse_call(["train", "relations", *argv, "--config", str(config)])

    return parse_with_config


def test_the_file_supplies_required_flags_and_leaves_other_defaults(parse):
    args = parse('\ufeffoutput = "m"\r\nworkers = 2\r\nfine_tune = true\r\nbatch = ["a", "b"]')
    assert (args.output, args.workers, args.fine_tune, args.batch) == ("m", 2, True, ["a", "b"])
    assert args.model == "hybrid"


def test_the_command_line_wins_even_with_a_default_value(parse):
    args = parse('output = "m"\nworkers = 2\nbatch = "a"', "--workers", "1", "--batch", "c")
    assert (args.workers, args.batch) == (1, ["c"])


@pytest.mark.parametrize("value", [True, False])
def test_switches_follow_the_file(parse, value):
    toml = "".join(f"{key} = {value}\n".lower() for key in ("fine-tune", "no-cache", "shuffle"))
    args = parse(toml, "--output", "m")
    assert (args.fine_tune, args.cache, args.shuffle) == (value, not value, value)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("wrokers = 2", "no flag 'wrokers'; it has output, workers"),
        ("workers = 2.5", "invalid int value"),
        ("workers = true", "expected one number"),
        ("output = 2027-01-02", "in quotes"),
        ('fine-tune = "no"', "true or false"),
        ('model = "bert"', "invalid choice"),
        ("workers: 2", "not a UTF-8 TOML file"),
        ("workers = 2", "required: --output"),
    ],
)
def test_a_bad_file_is_a_wrong_call_that_names_the_cause(parse, toml, message):
    with pytest.raises(UsageError, match=message):
        parse(toml)
