"""One pass over each text that overwrites whatever is markup and not prose."""

from typing import Any

import numpy as np
import pyarrow as pa

from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.segmentation import footnotes, html, markdown
from sparkfcm.segmentation.characters import (
    BLANK,
    BREAK,
    HIDDEN,
    LETTER,
    NEWLINE,
    SPACE,
    Characters,
    at,
    character_set,
    decode,
    is_in,
    kind_at,
    overwrite,
)
from sparkfcm.segmentation.invisible import simplify

_OPEN, _CLOSE, _PERIOD, _HYPHEN, _BULLET = map(ord, "[].-•")
_EMPHASIS = character_set(markdown.EMPHASIS_MARKS)
_MAY_START_MARKUP = character_set("<&[].•\n\f" + markdown.EMPHASIS_MARKS + footnotes.RAISED_MARKS)


def clean(texts: pa.Array) -> Characters:
    """The texts with their markup overwritten. Every character keeps its offset."""
    characters = decode(texts)
    _clean_all(characters, np.empty(html.END_TAG_SLOTS, np.int64), np.empty(markdown.OPENERS, int))
    return characters


@kernel
def _clean_all(texts: Characters, end_tags: np.ndarray, openers: np.ndarray) -> None:
    for number in range(len(texts.offsets) - 1):
        text = texts.points[texts.offsets[number] : texts.offsets[number + 1]]
        simplify(text)
        _hide_markup(text, end_tags, openers)


@kernel
def _hide_markup(text: np.ndarray, end_tags: np.ndarray, openers: np.ndarray) -> None:
    # Numba would compile a callee again for each literal that it is passed.
    line_start: Any = np.int64(0)
    bracket: Any = np.int64(-1)
    in_list: Any = np.bool_(False)
    knows_tags, in_paragraph, tag_end = False, False, -1
    overwrite(openers, 0, len(openers), -1)
    position, in_list = markdown.read_line_start(text, line_start, line_start, in_list)
    while position < len(text):
        point = text[np.uint64(position)]
        if not is_in(_MAY_START_MARKUP, point):
            position += 1
        elif point == _PERIOD:
            position = footnotes.hide_flattened_mark(text, position)
        elif point in (NEWLINE, BREAK):
            length, line_start = position - line_start, position + 1
            is_blank = length <= 1
            if is_blank:
                overwrite(openers, 0, len(openers), -1)
            if _join_hyphenated(text, position):
                position += 1
            else:
                if in_paragraph and position != tag_end:
                    in_paragraph = html.flow_line(text, position)
                in_item = in_list and (is_blank or kind_at(text, line_start) == BLANK)
                position, is_item = markdown.read_line_start(text, line_start, length, in_list)
                in_list = is_item or in_item
        elif point == html.OPEN:
            if not knows_tags:
                html.list_end_tags(text, end_tags)
                knows_tags = True
            position, role = html.hide_tag(text, position, end_tags)
            if role in (html.PARAGRAPH, html.BLOCK, html.LINE):
                in_paragraph = role == html.PARAGRAPH or (in_paragraph and role == html.LINE)
                tag_end = position
        elif point == _BULLET:
            if kind_at(text, position - 1) == BLANK:  # a list that has lost its line breaks
                text[position] = BREAK
            position += 1
        elif point == html.AMPERSAND:
            position = html.read_entity(text, position)
        elif point == _OPEN:
            end = footnotes.hide_bracketed_mark(text, position)
            if end > position + 1:
                end = overwrite(text, end, markdown.address_end(text, end), HIDDEN)
            else:
                bracket = position
            position = end
        elif point == _CLOSE:
            position, bracket = markdown.hide_link(text, bracket, position), -1
        elif is_in(_EMPHASIS, point):
            position = markdown.read_emphasis(text, position, openers)
        else:
            position = footnotes.hide_raised_mark(text, position)


@inline
def _join_hyphenated(text: np.ndarray, newline: int) -> bool:
    """Hide a line break after the hyphen of a word such as "well-known"."""
    hyphen = newline - 1 - int(at(text, newline - 1) == SPACE)
    joins = text[newline] == NEWLINE and at(text, hyphen) == _HYPHEN
    if joins and kind_at(text, hyphen - 1) & LETTER and kind_at(text, newline + 1) & LETTER:
        overwrite(text, hyphen + 1, newline + 1, HIDDEN)
        return True
    return False
