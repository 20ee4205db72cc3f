import textwrap

import pytest

FACTS = ["Ada Byron joined Acme Robotics", "Omar Tell founded Corvane Bank", "Lena Voss left Turin"]

PROSE = (
    "Lucien Abadie, a well-known pilot, works for Tamarind Airlines in the South of France. He "
    "joined Corvane Bank when Omar Tell was 35. Dr. J. Smith of Acme Robotics grew E. coli there "
    "(see Fig. 2) - a first - and told Lena Voss about it in 2019. The work goes on."
)


def squeezed(sentences):
    return [sentence.replace(" ", "") for sentence in sentences]


@pytest.fixture(params=["\n", "\r\n", "\r"], ids=["LF", "CRLF", "CR"])
def newline(request):
    return request.param


@pytest.mark.parametrize(
    "marked",
    [
        "Ada joined Acme.|Omar left!|Did Lena stay?|She did.",
        "Dr. Voss met Mr. J. R. Tell on Jan. 5 at 3 p.m. in St. Louis.|They left.",
        "We grew E. coli and S. aureus.|Mice got 5 mg i.v. daily vs. 2.5 mg p.o. twice.",
        "See Fig. 2 and No. 5, e.g. Smith et al. (2019).|The answer was no.|Ada agreed.",
        "Ada joined Acme Inc. in May.|Omar joined Corvane Corp.|He left the U.S.|It was cold.",
        'He said, "Go home."|Then he left (for good.)|"Why?" Ada asked.|Nobody knew.',
        "It is Ada's.|We don't.|See www.example.org or mail ada@example.org.|That is all.",
    ],
)
@pytest.mark.parametrize("recase", [str, str.upper, str.lower])
def test_sentences_split_alike_in_any_case(read, marked, recase):
    expected = recase(marked).split("|")
    assert squeezed(read(" ".join(expected))) == squeezed(expected)


@pytest.mark.parametrize(
    "marked",
    [
        "Acme Inc. Chairman Omar Tell joined Corvane Ltd.|Lena Voss stayed.",
        "They lacked vitamin D.|Patients of John D. Voss had MS.|It was given i.v.|Two died.",
        "The U.S. Army and Yahoo! are large... or so we hear.|p53 is small.",
        "Table 2. Doses by age.|Viva Maria! (1965) was a film.",
        "It ended.|Then we left.",
    ],
)
def test_capitals_settle_doubtful_stops(read, marked):
    assert squeezed(read(marked.replace("|", " "))) == squeezed(marked.split("|"))


def test_a_missing_space_does_not_join_sentences(read):
    assert read("It ended.Then we left.") == ["It ended .", "Then we left ."]


@pytest.mark.parametrize("recase", [str, str.upper, str.lower])
@pytest.mark.parametrize("bullet", ["", "- ", "* ", "  + ", "•", "\u2013 ", "\uf0b7\t", "# "])
def test_each_item_is_a_sentence(read, bullet, newline, recase):
    facts = [recase(fact) for fact in FACTS]
    assert read("".join(bullet + fact + newline for fact in facts)) == facts


@pytest.mark.parametrize(
    "labels", ["1. 2. 3.", "1) 2) 3)", "(a) (b) (c)", "i. ii. iii.", "A. B. C."]
)
def test_a_numbered_item_keeps_its_number(read, labels, newline):
    items = [f"{label} {fact}" for label, fact in zip(labels.split(), FACTS, strict=True)]
    lines = ["The news of the week is", *items]
    assert squeezed(read(newline.join(lines))) == squeezed(lines)


@pytest.mark.parametrize(
    "lines",
    [
        ["Ada Byron joins Acme Robotics", "Omar Tell founded Corvane Bank in 2019."],
        ["Ada Byron Joins Acme Robotics as Its New Chief", "Omar Tell founded a bank."],
        ["ADA BYRON JOINS ACME ROBOTICS AS CHIEF", "Omar Tell founded a bank."],
        ["Ada Byron joins Acme Robotics as its new chief", "The bank was sold."],
        ["Ada Byron joins Acme Robotics", "Omar Tell founded Corvane."],
        [*FACTS[:2], "Lena Voss was born in Turin."],
        ["ada joins acme", "omar tell founded corvane bank in 2019."],
        ["Side effects:", "nausea", "hearing loss", "rash"],
        ["Name\tEmployer", "ada byron\tacme", "omar tell\tcorvane"],
        ["Drug       Effect", "aspirin    bleeding in the stomach", "lithium    tremor"],
        ["| Name | Employer |", "| Ada Byron | Acme Inc. |", "| Omar Tell | Corvane Bank |"],
    ],
)
def test_headlines_and_rows_are_sentences(read, lines, newline):
    assert squeezed(read(newline.join(lines))) == ["".join(line.split()) for line in lines]


@pytest.mark.parametrize(
    "text",
    [
        "<ul><li>Ada Byron joined Acme<li>Omar Tell left</ul>",
        "<h1>Ada Byron joined Acme</h1><div>Omar Tell left</div>",
        "<p>- Ada Byron joined Acme<br>- Omar Tell left</p>",
        "<td>Ada Byron</td>\n <td>joined Acme</td>\n</tr><tr><td>Omar Tell</td><td>left</td>",
        "Ada Byron joined Acme\n=====\nOmar Tell left",
        "Ada Byron joined Acme\n \t\nOmar Tell left",
        "• Ada Byron joined Acme • Omar Tell left",
        "<p>Ada Byron joined Acme<br>\nOmar Tell left</p>",
        "<p></p>Ada Byron joined Acme\nOmar Tell left",
        "Ada Byron joined Acme\u2029Omar Tell left",
        "- Ada Byron\n  joined Acme\n- Omar Tell\n  left",
    ],
)
def test_blocks_are_sentences(read, text):
    assert read(text) == ["Ada Byron joined Acme", "Omar Tell left"]


@pytest.mark.parametrize("recase", [str, str.upper, str.lower])
def test_wrapping_changes_nothing(read, newline, recase):
    expected = read(recase(PROSE))
    assert len(expected) == 4
    for width in range(36, 121):
        assert read(newline.join(textwrap.wrap(recase(PROSE), width))) == expected, width


@pytest.mark.parametrize(
    "text",
    [
        "Lucien Abadie works for\nTamarind Airlines.",
        "Lucien Abadie works for Tamarind\nAirlines in the south of France.",
        "Last year Lucien Abadie joined\nTamarind Airlines in Paris.",
        "Lucien Abadie\nworks for Tamarind Airlines",
    ],
)
def test_one_wrapped_sentence_is_no_headline(read, text):
    assert read(text) == read(text.replace("\n", " "))


def test_a_headline_stands_apart_from_wrapped_prose(read):
    text = f"Pilot joins Corvane Bank\n{textwrap.fill(PROSE, 60)}"
    assert read(text) == ["Pilot joins Corvane Bank", *read(PROSE)]
