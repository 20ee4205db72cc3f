"""The papers' features and equations, written as slowly and plainly as they read."""

from itertools import combinations

import numpy as np
import pyarrow as pa

from sparkfcm.documents.schema import ROOT
from sparkfcm.features.templates import fcm, fm
from sparkfcm.primitives.hashing import symbol
from sparkfcm.vectors.identity import identify

_ODD = (0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x27D4EB2F165667C5)


def mix(*values):
    value = sum(int(v) * odd for v, odd in zip(values, _ODD, strict=False)) % 2**64
    return (value ^ value >> 32) * 0xBF58476D1CE4E5B9 % 2**64


def feature(*parts, side=0):
    return mix(*parts) >> 35 << 1 | side


def conjunctions(role, first=None, second=None):
    """The keys of role x {φ, t1, t2, t1 ⊕ t2}, without those that need a missing type."""
    side = role & 1
    variants = enumerate([("", ""), (first, ""), ("", second), (first, second)])
    return [
        mix(role >> 1, symbol(types[side]), symbol(types[1 - side])) & ~7 | side << 2 | variant
        for variant, types in variants
        if None not in types
    ]


def mentions(rows):
    """Each mention as a dict, with its `row` and the range of tokens that is its `sentence`."""
    found = []
    for row in rows:
        sentences = [range(start, end) for *_, start, end in row["sentences"]]
        for name, _, _, start, end, head, kind, *_ in row["mentions"]:
            [sentence] = [tokens for tokens in sentences if head in tokens]
            place = {"row": row, "sentence": sentence, "start": start, "end": end, "head": head}
            found.append({"number": len(found), "id": name, "type": kind, **place})
    return found


def pairs(rows):
    return [
        (one, other)
        for one, other in combinations(mentions(rows), 2)
        if one["row"] is other["row"] and one["sentence"] == other["sentence"]
    ]


def path(heads, source, target):
    """Both ends included. In a forest it steps from one root to the other."""

    def climb(token):
        return [] if token == ROOT else [token, *climb(heads[token])]

    up, down = climb(source), climb(target)
    shared = [token for token in up if token in down]
    return [t for t in up if t not in shared] + shared[:1] + [t for t in down if t not in up][::-1]


def table_2(one, other):
    """The FCM paper's Table 2: each template's (token, role)s."""
    h1, h2, sentence = one["head"], other["head"], one["sentence"]
    heads = [(0, h1), (1, h2)]
    return {
        "heads": [(h, feature(fcm.HEAD, side=side)) for side, h in heads],
        "context": [
            (h + shift, feature(fcm.CONTEXT, shift, side=side))
            for side, h in heads
            for shift in (-1, 1)
            if h + shift in sentence
        ],
        "in_between": [(i, feature(fcm.BETWEEN)) for i in sentence if h1 < i < h2 or h2 < i < h1],
        "on_path": [(i, feature(fcm.ON_PATH)) for i in path(one["row"]["heads"], h1, h2)[1:-1]],
    }


def table_3(mention):
    """The FM paper's Table 3: each template's features."""
    words, start, end = mention["row"]["words"], mention["start"], mention["end"]
    text = "".join(words[start:end])
    left = [(fm.LEFT, i) for i in mention["sentence"] if start - fm.WINDOW <= i < start]
    right = [(fm.RIGHT, i) for i in mention["sentence"] if end <= i < end + fm.WINDOW]
    dotless = text.replace(".", "")
    return {
        "context_words": [
            feature(side, identify(pa.array([words[i].lower()]))[0]) for side, i in left + right
        ],
        "letter_case": [
            feature(fm.CAP, text[0].isupper()),
            feature(fm.ALL_LOW, all(c.isalpha() and not c.isupper() for c in text)),
            feature(fm.ALL_CAP_1, all(map(str.isupper, text))),
            feature(fm.ALL_CAP_2, bool(dotless) and all(map(str.isupper, dotless))),
            feature(fm.NUM_TOKENS, min(end - start, 3)),
            feature(fm.DUMMY),
        ],
    }


def fcm_word_scores(one, other, arrays, vectors):
    """Equation 2's T_y ⊙ (f_i ⊗ e_i), shaped (tokens of the sentence, classes)."""
    slots = arrays["slot_keys"].view(np.uint64).tolist()
    tensor = arrays["embedding"].astype(float).reshape(len(slots) + 1, -1, vectors.codes.shape[1])
    features = {token: np.zeros(len(slots)) for token in one["sentence"]}
    for template, entries in table_2(one, other).items():
        types = () if template == "context" else (one["type"], other["type"])
        for token, role in entries:
            features[token] += [key in conjunctions(role, *types) for key in slots]
    scores = []
    for token, f in features.items():
        outer = np.outer(f, _vector(one["row"]["words"][token], arrays, vectors))
        scores.append([np.sum(t_y * outer) for t_y in tensor[1:].swapaxes(0, 1)])
    return np.array(scores)


def fm_scores(mention, arrays, classes, k):
    """Equation 1 for each class: Σ_i w_i x_i + Σ_i Σ_{j>i} <v_i, v_j> x_i x_j."""
    known = arrays["feature_keys"].view(np.uint64).tolist()
    keys = [conjunctions(f)[0] for features in table_3(mention).values() for f in features]
    present = [known.index(key) + 1 for key in keys if key in known]
    w = arrays["linear"].astype(float)
    v = arrays["interaction"].astype(float).reshape(len(w), -1)[:, : k * classes]
    return [
        sum(w[i, y] for i in present)
        + sum(v[i, y::classes] @ v[j, y::classes] for i, j in combinations(present, 2))
        for y in range(classes)
    ]


def random_weights(arrays, classes, seed):
    """Random tables of the same shapes. The rows for "not found" stay zero."""
    random, weights = np.random.default_rng(seed), {}
    for name in ("linear", "interaction", "embedding", "tuning"):
        weights[name] = random.normal(0, 0.2, arrays[name].shape).astype(np.float32)
        weights[name][: classes if name == "embedding" else 1] = 0
    return weights


def _vector(word, arrays, vectors):
    [row] = vectors.rows_of(identify(pa.array([word])))
    tuned = np.flatnonzero(arrays["tuned_words"] == row) + 1
    return vectors.codes[row] * float(vectors.scales[row]) + arrays["tuning"][tuned].sum(axis=0)
