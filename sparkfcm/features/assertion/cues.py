"""The file of cues: headings in brackets, each with its phrases. Cheap to import."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from sparkfcm.errors import UsageError

Cues = tuple[tuple[str, str], ...]
"""Each phrase as (heading, phrase)."""

ASSERTED, NEGATED, HEDGED, OPPOSED = "asserted", "negated", "hedged", "opposed"
KINDS = (HEDGED, NEGATED, OPPOSED)
"""In order of rank. An opposing cue, such as "prevents", negates most labels but states some."""

# A phrase's roles, as bits. First a cue's kind, in the order of KINDS,
ANY_KIND, HEDGE = 0b111, 0b001
# then what it governs,
PREDICATE, PHRASE, CLAUSE, SUBJECT, SENTENCE = (1 << bit for bit in range(3, 8))
# or else the part that the phrase plays in a sentence's structure.
BREAK, TIME, RELATIVE, THAT, AND, OR = (1 << bit for bit in range(8, 14))
VERB, ARTICLE, PREPOSITION, LINK, RELATION_NOUN = (1 << bit for bit in range(14, 19))
COMMA, OPEN, CLOSE, QUOTE = (1 << bit for bit in range(19, 23))

_SCOPES = {
    "": PREDICATE,
    " phrase": PHRASE,
    " clause": CLAUSE,
    " subject": SUBJECT,
    " sentence": SENTENCE,
}
IGNORED, EXEMPT = "ignored", "exempt"
ROLES = {
    **{
        kind + scope: 1 << bit | role
        for bit, kind in enumerate(KINDS)
        for scope, role in _SCOPES.items()
    },
    IGNORED: 0,
    "breaks": BREAK,
    "times": TIME | PREPOSITION,
    "relatives": RELATIVE,
    "that": THAT,
    "and": AND,
    "or": OR,
    "verbs": VERB,
    "articles": ARTICLE,
    "prepositions": PREPOSITION,
    "links": LINK,
    "relation nouns": RELATION_NOUN,
}
HEADINGS = (*ROLES, EXEMPT)

MAX_PHRASES = 100_000
ENGLISH = "en"
BUILT_IN = {ENGLISH: Path(__file__).with_name("english.txt")}


def as_cues(given: Any) -> Any:
    """Read a path, so that options hold the cues themselves. Pairs pass as they are."""
    return read_cues(Path(given)) if isinstance(given, str | Path) else given


def read_cues(path: Path) -> Cues:
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise UsageError(f"cannot read the cues in {path}, a local UTF-8 file: {error}") from None
    cues: list[tuple[str, str]] = []
    heading = None
    for number, line in enumerate(lines, 1):
        line = line.partition("#")[0].strip()
        if line.startswith("["):
            heading = " ".join(line.strip("[]").lower().split())
        try:
            if line and heading not in HEADINGS:
                raise ValueError(f"expected one of the headings [{'], ['.join(HEADINGS)}]")
            if heading and not line.startswith("["):
                cues += [(heading, phrase) for phrase in _phrases(line, MAX_PHRASES - len(cues))]
        except ValueError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    if not cues:
        raise UsageError(f"{path} has no cues; list them under [negated] and [hedged]")
    return tuple(cues)


def _phrases(line: str, room: int) -> Iterator[str]:
    """Commas part the phrases, and "is|was absent" stands for two."""
    for pattern in filter(str.strip, line.split(",")):
        choices = [word.split("|") for word in pattern.split()]
        room -= prod(map(len, choices))
        if room < 0:
            raise ValueError(f"there are more than {MAX_PHRASES:,} phrases")
        yield from filter(None, (" ".join(filter(None, words)) for words in product(*choices)))


def language_of(pipelines: Iterable[str | None]) -> str:
    """From the first name that shows it, such as de_core_news_md or blank:de; else English."""
    names = (Path(name).name for name in pipelines if name)
    matches = (re.match(r"blank:(\w+)|([a-z]{2,3})_(?:core|dep|ent)_", name) for name in names)
    return next((match[1] or match[2] for match in matches if match), ENGLISH)
