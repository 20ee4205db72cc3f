"""Applies a language's rules to one chunk, a run of text without spaces, as spaCy would."""

import re
from itertools import accumulate, pairwise

from sparkfcm.segmentation.rules import TokenizerRules

MAX_CHUNK = 500
"""The rules take quadratic time on a run such as "!!!...", so one this long is a single token."""

_SUFFIX_WINDOW = 12
_MAX_EXCEPTION_TOKENS = 6

# spaCy takes the end of "ACME'S." for an initial.
_AFTER_CONTRACTION = r"|(?<=[A-Z]['\u2019][A-Z])\.$"


class AffixSplitter:
    def __init__(self, rules: TokenizerRules) -> None:
        in_capitals = {
            chunk.upper(): [token.upper() for token in tokens]
            for chunk, tokens in rules.exceptions.items()
            if len(tokens) > 1 and re.search("['\u2019]", chunk)
        }
        self.exceptions = in_capitals | rules.exceptions
        self._prefixes = _compile(rules.prefixes)
        self._suffixes = _compile(rules.suffixes and rules.suffixes + _AFTER_CONTRACTION)
        self._infixes = _compile(rules.infixes)
        self._whole_tokens = _compile(rules.whole_tokens)
        self._urls = _compile(rules.urls)

    def split(self, chunk: str) -> list[str]:
        """The chunk's tokens, which joined give the chunk."""
        if len(chunk) >= MAX_CHUNK:
            return [chunk]
        prefixes, core, suffixes = self._strip_affixes(chunk)
        return self._rejoin_exceptions([*prefixes, *self._split_core(core), *reversed(suffixes)])

    def _strip_affixes(self, core: str) -> tuple[list[str], str, list[str]]:
        prefixes: list[str] = []
        suffixes: list[str] = []
        while core and core not in self.exceptions and not self._whole_tokens.match(core):
            found = self._prefixes.search(core)
            prefix = core[: len(found[0])] if found else ""
            if prefix and core[len(prefix) :] in self.exceptions:
                return [*prefixes, prefix], core[len(prefix) :], suffixes
            suffix = self._suffix(core[len(prefix) :])
            if suffix and core[: -len(suffix)] in self.exceptions:
                return prefixes, core[: -len(suffix)], [*suffixes, suffix]
            if not prefix and not suffix:
                break
            core = core[len(prefix) : len(core) - len(suffix)]
            prefixes += [prefix] if prefix else []
            suffixes += [suffix] if suffix else []
        return prefixes, core, suffixes

    def _suffix(self, core: str) -> str:
        """A search tries every position, so look near the end first."""
        start = max(len(core) - _SUFFIX_WINDOW, 0)
        found = self._suffixes.search(core, start)
        if found and found.start() == start > 0:
            found = self._suffixes.search(core)
        return core[len(core) - len(found[0]) :] if found else ""

    def _split_core(self, core: str) -> list[str]:
        if core in self.exceptions:
            return self.exceptions[core]
        infixes = [found.span() for found in self._infixes.finditer(core) if found.start()]
        if infixes and (self._whole_tokens.match(core) or self._urls.match(core)):
            return [core]
        edges = [0, *(edge for span in infixes for edge in span), len(core)]
        return [core[start:end] for start, end in pairwise(edges) if start < end]

    def _rejoin_exceptions(self, tokens: list[str]) -> list[str]:
        """Restore an exception that was split because it stood beside an infix."""
        joined, first = [], 0
        while first < len(tokens):
            runs = list(accumulate(tokens[first : first + _MAX_EXCEPTION_TOKENS]))
            count = next((n for n in range(len(runs), 1, -1) if runs[n - 1] in self.exceptions), 1)
            joined += self.exceptions[runs[count - 1]] if count > 1 else [tokens[first]]
            first += count
        return joined


def _compile(pattern: str | None) -> re.Pattern[str]:
    return re.compile(pattern or "(?!)")
