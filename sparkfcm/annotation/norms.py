"""The norms that spaCy's tokenizer gives its special cases, such as "not" for the "n't" of "can't".

Its taggers and parsers read them, so tokens that it did not make need them too.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import NORM, ORTH, intify_attrs
from spacy.tokenizer import Tokenizer


class Norms:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._by_first_word: dict[str, list[tuple[list[str], list[int]]]] = defaultdict(list)
        strings = tokenizer.vocab.strings
        for case in sorted((tokenizer.rules or {}).values(), key=len, reverse=True):
            tokens = [intify_attrs(token) for token in case]
            words = [token[ORTH] for token in tokens]
            norms = [strings.add(token[NORM]) if NORM in token else 0 for token in tokens]
            self._by_first_word[words[0]].append((words, norms))

    def of(self, words: Sequence[str], spaces: NDArray[np.bool_]) -> NDArray[np.uint64]:
        """Each word's norm, or 0 for its usual one. `spaces` says whether a space follows it."""
        found, free = np.zeros(len(words), np.uint64), 0
        for first, word in enumerate(words):
            for case, norms in self._by_first_word.get(word, ()) if first >= free else ():
                last = first + len(case)
                if words[first:last] == case and not spaces[first : last - 1].any():
                    found[first:last], free = np.array(norms, np.uint64), last
                    break
        return found
