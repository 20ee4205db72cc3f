"""Folding of names, by which "The Hague's", "the Hague" and "HAGUE" are one entity.

The patterns mean the same in Python and in Java: `facts` applies them to rows of format 1 in SQL.
"""

import re
from functools import lru_cache
from unicodedata import normalize

_WORDS = """i me my mine myself we us our ours ourselves you your yours yourself yourselves
he him his himself she her hers herself it its itself they them their theirs themselves
this that these those who whom whose which what where there here"""

PRONOUNS = sorted(
    {spelled for word in _WORDS.split() for spelled in (word, word.title(), word.upper())}
    - {"US", "IT", "WHO"}
)
"""As they may be written."""

# Signs that tell names apart, as in C++, C# and CD4+, are not among these.
_PUNCTUATION = (
    r"""[\s!"'()*,./:;?\[\\\]_`{|}\-"""
    r"""\u00a1\u00ab\u00b7\u00bb\u00bf\u2010-\u2027\u2039\u203a\u3001\u3002\u300c-\u300f]"""
)
_LETTER, _APOSTROPHE = r"[^\W\d]", r"['\u2019]"
_DROPPED = (
    rf"\s?{_APOSTROPHE}s\b",  # a possessive
    rf"(?<=\w){_APOSTROPHE}(?=\w)",
    rf"(?<=\b{_LETTER})\.(?={_LETTER}\b)",  # between initials
    r"""^\W?(?:the|an?)\s+(?=["'\u2018\u201c]?\w)""",
    r"[\u00ad\u200b\u2060\ufeff\u00ae\u2122]",
)
_MEANINGFUL = r"(?<=\d)[.,/:-]\d|(?<!\w)-\d|(?<=\w)-$"  # as in 2.5, -5 and CD4-

FOLDS = (
    (r"[\u2010-\u2013\u2212]", "-"),
    ("|".join(_DROPPED), ""),
    (rf"(?:(?!{_MEANINGFUL}){_PUNCTUATION})+", " "),
)
"""Patterns and their replacements, to apply in order to a name in lower case."""

_FOLDS = [(re.compile(pattern), replacement) for pattern, replacement in FOLDS]


@lru_cache(maxsize=2**16)
def fold(name: str) -> str:
    """Without case, a leading article, possessives and punctuation, unless nothing else is left."""
    folded = normalize("NFC", name.lower())
    for pattern, replacement in _FOLDS:
        folded = pattern.sub(replacement, folded)
    return folded.strip() or name
