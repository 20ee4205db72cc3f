import unicodedata

import pyarrow as pa
import pytest

CLEAN = "Lucien Abadie works for Tamarind Airlines ."


@pytest.mark.parametrize(
    "text",
    [
        "Lucien Abadie works for Tamarind Airlines.[1]",
        "Lucien Abadie[2][3] works for Tamarind Airlines[4, 5].[a][citation needed]",
        "Lucien Abadie [12] works for Tamarind Airlines [3-5]. [6] [7]",
        "Lucien Abadie[^bio] works for Tamarind Airlines.[note 2]",
        "Lucien Abadie² works for Tamarind Airlines.¹²",
        "Lucien Abadie works for Tamarind Airlines.12",
        "Lucien Abadie<sup>1,2</sup> works for Tamarind Airlines.",
        'Lucien Abadie works for Tamarind Airlines.<sup id="c"><a href="#n">&#91;1&#93;</a></sup>',
        "<p>Lucien Abadie works for Tamarind Airlines.</p>",
        "<div>\r\n  Lucien\r\n  Abadie works for <b>Tamarind\nAirlines</b>.\n</div>",
        "[Lucien Abadie][la] works for Tamarind Airlines†.[[2]](#note-2)",
        "<b>Lucien Abadie</b> works for <B>T</B>amarind <i>Airlines</i>.",
        '<a href="/a?b>c" class=x>Lucien</a><a\nhref=y>Abadie</a> works for Tamarind Airlines.',
        "<!DOCTYPE html><style>p {}</style><script>if (a<b) go()</script><!-- a <b> c -->"
        "Lucien Abadie works for Tamarind Airlines.<br/>",
        "<?xml version='1.0'?><doc><who>Lucien Abadie</who> works for Tamarind Airlines.</doc>",
        "Lucien&nbsp;Abadie works&#32;for&#xA0;Tamarind&amp;nbsp;Air&shy;lines&period;",
        "\ufeffLucien\xa0Abadie\u2009works\0for \u200bTamarind \u202aAirlines\u202c.",
        "Lucien Abadie works for Tama\xadrind Air\xad\r\nlines.",
        "**Lucien Abadie** _works_ `for` ***Tamarind*** ~~Airlines~~.",
        '[Lucien Abadie](https://example.org/A_(b)) works for ![Tamarind](t.png "A b") Airlines.',
        "## Lucien Abadie works for Tamarind Airlines. ##",
        "> Lucien Abadie works\n> for Tamarind Airlines.",
        "```text\nLucien Abadie works for Tamarind Airlines.\n```\n---\n",
    ],
)
def test_markup_leaves_clean_words(read, text):
    assert read(text) == [CLEAN]


@pytest.mark.parametrize(
    "text",
    [
        "a < b and c > d",
        "if a <b and c> d or x<y and z>3",
        "List<String> from <ada@example.org> and <unk>",
        "[3H]thymidine, benzo[a]pyrene, imidazo[1,2-a]pyridine and [Ca2+](i)",
        "x[1] or m[i][j] lies in [1, 5], the interval [2, 3] or [0], as in [4]",
        "he [the chairman] said [sic] in [2019] UKSC 5",
        "snake_case, _private and a_b_c",
        "5 * 3 * 2 and 5*3*2, *.txt or *.csv, p<0.05*",
        "AT&T; R&D; &nothing; &#xD800; &#99999999;",
        "10 km², x² and ¹⁴C",
        "``quoted'' at ~5 or ~6 in C#",
        "> 5 mg",
        "-5 degrees, #1 in version 1.2 Beta",
        "می\u200cشود",
    ],
)
def test_text_that_resembles_markup_stays(read, text):
    assert "".join(read(text)).replace(" ", "") == text.replace(" ", "")


def test_offsets_point_into_the_text_as_given(segmenter):
    text = "😀 <b>Ren&eacute;</b>'s (Cafe\u0301), Air\xadlines.[1] AT&amp;T"
    found = segmenter.segment(pa.array(["é before", text]))
    spans = zip(found.token_starts[1].as_py(), found.token_ends[1].as_py(), strict=True)
    pieces = [text[start:end] for start, end in spans]
    assert list(zip(found.words[1].as_py(), pieces, strict=True)) == [
        ("😀", "😀"),
        ("René", "Ren&eacute;"),
        ("'s", "'s"),
        ("(", "("),
        ("Café", "Cafe\u0301"),
        (")", ")"),
        (",", ","),
        ("Airlines", "Air\xadlines"),
        (".", "."),
        ("AT&T", "AT&amp;T"),
    ]


def test_combining_accents_read_as_composed_ones(read):
    text = "Nguyễn met José. Zoë-Marie went to 서울 in ÉTÉ."
    assert read(unicodedata.normalize("NFD", text)) == read(text)
    assert read(text) == ["Nguyễn met José .", "Zoë - Marie went to 서울 in ÉTÉ ."]


def test_exponents_and_indices_keep_their_digits(read):
    assert read("10<sup>3</sup> m<sup>2</sup> of H<sub>2</sub>O") == ["10 3 m2 of H2O"]


def test_a_mark_between_sentences_does_not_join_them(read):
    assert read("It ended.[1]Then we left.[2] Ada stayed.") == [
        "It ended .",
        "Then we left .",
        "Ada stayed .",
    ]
