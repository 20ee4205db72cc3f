"""Multiword tokens: one written token, such as French "du", that stands for several words."""

from collections.abc import Iterator, Sequence

_CONTRACTIONS = {
    # French
    **{"de le": "du", "de les": "des", "à le": "au", "à les": "aux"},
    **{"de lequel": "duquel", "de lesquels": "desquels", "de lesquelles": "desquelles"},
    **{"à lequel": "auquel", "à lesquels": "auxquels", "à lesquelles": "auxquelles"},
    # Spanish
    **{"de el": "del", "a el": "al"},
    # German
    **{"an dem": "am", "bei dem": "beim", "in dem": "im", "von dem": "vom", "zu dem": "zum"},
    **{"an das": "ans", "auf das": "aufs", "für das": "fürs", "in das": "ins", "um das": "ums"},
    **{"zu der": "zur"},
}


def contracted(words: Sequence[str], length: int) -> str | None:
    """How the words were written as one token of that length, if that can be told."""
    known = _CONTRACTIONS.get(" ".join(words).lower(), "")
    known = known.capitalize() if words[0][:1].isupper() else known
    repeated = words[0] if len(set(words)) == 1 else ""
    return next((form for form in (repeated, known, "".join(words)) if len(form) == length), None)


def shared_out(token: str, words: Sequence[str]) -> Iterator[str]:
    """Give each word of a multiword token some of its characters: "dalla" is "da" and "lla"."""
    if len(token) < len(words):
        yield from words
        return
    for later, word in zip(range(len(words) - 1, 0, -1), words, strict=False):
        size = min(len(word), len(token) - later)
        yield token[:size]
        token = token[size:]
    yield token
