"""HTML's tags and entities. Each step returns where to read on."""

from html import unescape
from html.entities import html5

import numpy as np

from sparkfcm.primitives.hashing import top_bits
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.segmentation.characters import (
    ALPHANUMERIC,
    BLANK,
    BREAK,
    DIGIT,
    HIDDEN,
    LETTER,
    NEWLINE,
    SPACE,
    TAIL,
    at,
    character_set,
    find,
    hash_of,
    is_in,
    kind_at,
    name_table,
    overwrite,
    skip,
    skip_any,
)
from sparkfcm.segmentation.footnotes import follows_prose
from sparkfcm.segmentation.invisible import plain_form

OPEN, AMPERSAND = map(ord, "<&")
_BRACKET = ord("[")
_CLOSE, _SLASH, _EQUALS, _QUOTE, _BANG, _QUERY, _HYPHEN, _HASH, _SEMICOLON = map(ord, '>/="!?-#;')

_UNKNOWN, _INLINE, PARAGRAPH, BLOCK, _CELL, LINE, _CODE, _RAISED = range(8)
_ELEMENTS = {
    _INLINE: "a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark nobr q s samp "
    "small span strike strong sub time tt u var wbr",
    PARAGRAPH: "blockquote caption dd div dt figcaption h1 h2 h3 h4 h5 h6 li p summary title",
    BLOCK: "address article aside body button center details dl figure footer form head header "
    "hr html main nav ol option pre section table tbody tfoot thead tr ul",
    _CELL: "td th img",
    LINE: "br",
    _CODE: "script style",
    _RAISED: "sup",
}
_ROLES = name_table({name: role for role, names in _ELEMENTS.items() for name in names.split()})

_NAME = character_set("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:_-")
_NOTE_NUMBERS = character_set("0123456789,-\u2013 ")
_INDENT = character_set(" \t")
_HEX_MARKS = character_set("xX")

_ENTITIES = name_table(
    {name[:-1]: ord(text) for name, text in html5.items() if name[-1] == ";" and len(text) == 1}
    # Browsers read these numbers as Windows-1252.
    | {f"#{number}": ord(unescape(f"&#{number};")) for number in range(0x80, 0xA0)}
)

_SLOT_BITS = 8
END_TAG_SLOTS = 2**_SLOT_BITS


@kernel
def list_end_tags(text: np.ndarray, ended: np.ndarray) -> None:
    """Note the hashed names of a text's end tags, which tell `<note>` from `List<String>`."""
    overwrite(ended, 0, len(ended), 0)
    for position in range(len(text) - 1):
        if text[position] == OPEN and text[position + 1] == _SLASH:
            name = hash_of(text, position + 2, skip_any(text, position + 2, _NAME), True)
            ended[top_bits(name, _SLOT_BITS)] = name


@kernel
def hide_tag(text: np.ndarray, start: int, ended: np.ndarray) -> tuple[int, int]:
    """Hide the tag, comment or declaration at the "<" at `start`, if it is one.

    Also return its role, in which the end of a PARAGRAPH counts as a BLOCK.
    """
    second = at(text, start + 1)
    if second == _BANG and at(text, start + 2) == at(text, start + 3) == _HYPHEN:
        return overwrite(text, start, _comment_end(text, start), HIDDEN), _INLINE
    is_end, declares = second == _SLASH, second in (_BANG, _QUERY)
    first = start + 1 + int(is_end or declares)
    last = skip_any(text, first, _NAME)
    end = _tag_end(text, last) if last > first and kind_at(text, first) & LETTER else 0
    name = hash_of(text, first, last, True)
    role = BLOCK if declares else find(_ROLES, name)
    known = role != _UNKNOWN or is_end or ended[top_bits(name, _SLOT_BITS)] == name
    if not (end and (declares or _reads_as_tag(text, last, end, known))):
        return start + 1, _UNKNOWN

    if role == _CODE and not is_end and ended[top_bits(name, _SLOT_BITS)] == name:
        end = _next_end_tag(text, end, name)
    if role in (_CELL, LINE):  # the source's own line break after these is only layout
        line_end = skip_any(text, end, _INDENT)
        if at(text, skip_any(text, line_end + 1, _INDENT)) != NEWLINE == at(text, line_end):
            end = line_end + 1
    overwrite(text, start, end, HIDDEN)
    if role in (PARAGRAPH, BLOCK, _CODE, LINE):  # read on at the break, since a bullet may follow
        text[end - 1] = NEWLINE if role == LINE else BREAK
        return end - 1, BLOCK if role == PARAGRAPH and is_end else role
    if role == _RAISED and not is_end:
        return _read_superscript(text, start, end, name), role
    if role == _CELL or (is_end and at(text, end) == OPEN and kind_at(text, end + 1) & LETTER):
        # Elements side by side are separate words, or fields if they are XML's.
        text[start] = BREAK if role == _UNKNOWN else SPACE
    return end, role


@inline
def flow_line(text: np.ndarray, position: int) -> bool:
    """Make a space of a line break in a paragraph's source, unless a blank line ends it there."""
    if text[position] == BREAK or at(text, skip_any(text, position + 1, _INDENT)) == NEWLINE:
        return False
    text[position] = SPACE
    return True


@inline
def _tag_end(text: np.ndarray, position: int) -> int:
    """The position after the next ">" outside quotes, or 0 if a "<" comes first."""
    quoted = False
    while position < len(text) and text[position] != OPEN:
        if text[position] == _CLOSE and not quoted:
            return position + 1
        quoted ^= text[position] == _QUOTE
        position += 1
    return 0


@inline
def _reads_as_tag(text: np.ndarray, name_end: int, end: int, known: bool) -> bool:
    """Whether what follows a name is attributes, unlike that in "a <b and c> d"."""
    first = skip(text, name_end, BLANK)
    if first == end - 1:
        return known
    if first == end - 2:
        return text[first] == _SLASH
    for position in range(first, end - 1):
        if text[position] == _EQUALS and text[position + 1] == _QUOTE:
            return first > name_end
    return known and first > name_end and at(text, skip_any(text, first, _NAME)) == _EQUALS


@inline
def _comment_end(text: np.ndarray, start: int) -> int:
    """A comment that is not closed before the next one opens loses only its opening."""
    for position in range(start + 4, len(text) - 2):
        if text[position] == text[position + 1] == _HYPHEN:
            if text[position + 2] == _CLOSE:
                return position + 3
            if text[position - 2] == OPEN and text[position - 1] == _BANG:
                break
    return start + 4


@inline
def _next_end_tag(text: np.ndarray, start: int, name: int) -> int:
    """Where an element's end tag starts, or `start` if another of its name opens first."""
    for position in range(start, len(text) - 1):
        if text[position] == OPEN:
            is_end = text[position + 1] == _SLASH
            first = position + 1 + int(is_end)
            if hash_of(text, first, skip_any(text, first, _NAME), True) == name:
                return position if is_end else start
    return start


@inline
def _read_superscript(text: np.ndarray, tag: int, content: int, name: int) -> int:
    """Hide a footnote's mark, and keep an exponent from joining its base."""
    first = content
    for _ in range(2):  # the mark may be inside a link and a span
        if at(text, first) == OPEN:
            first = max(first, _tag_end(text, first + 1))
    end = skip_any(text, first, _NOTE_NUMBERS)
    opening = at(text, first)
    if opening == AMPERSAND:
        opening = _entity(text, first + 1, _entity_end(text, first + 1))
    if opening == _BRACKET or (end > first and at(text, end) == OPEN and follows_prose(text, tag)):
        return overwrite(text, content, _next_end_tag(text, content, name), HIDDEN)
    if kind_at(text, tag - 1) & DIGIT and end > content:
        text[tag] = SPACE
    return content


@kernel
def read_entity(text: np.ndarray, start: int) -> int:
    """Put the character for the entity at the "&" at `start`, if it is one."""
    point, end = AMPERSAND, start + 1
    while point == AMPERSAND:  # "&amp;nbsp;" was escaped twice
        last = _entity_end(text, end)
        meant = _entity(text, end, last)
        if not meant:
            break
        point, end = meant, last + 1
    point = plain_form(point)
    text[start] = point
    return overwrite(text, start + 1, end, TAIL if point > SPACE else HIDDEN)


@inline
def _entity_end(text: np.ndarray, start: int) -> int:
    return skip(text, start + int(at(text, start) == _HASH), ALPHANUMERIC)


@kernel
def _entity(text: np.ndarray, start: int, end: int) -> int:
    """The code point that a name such as "eacute", "#233" or "#xE9" stands for, or 0."""
    if at(text, end) != _SEMICOLON:
        return 0
    point = find(_ENTITIES, hash_of(text, start, end, False))
    if point or text[start] != _HASH or end - start > 9:
        return point
    base = 16 if is_in(_HEX_MARKS, text[start + 1]) else 10
    for position in range(start + 1 + int(base == 16), end):
        digit = text[position] - 48 if text[position] <= 57 else (text[position] | 32) - 87
        if not 0 <= digit < base:
            return 0
        point = point * base + digit
    return 0 if point > 0x10FFFF or 0xD800 <= point < 0xE000 else point
