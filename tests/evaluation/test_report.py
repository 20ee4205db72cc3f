from collections import Counter
from html.parser import HTMLParser

from builders import batch, document, toy_documents

from sparkfcm.evaluation.counts import DECISION
from sparkfcm.evaluation.evaluator import Evaluator
from sparkfcm.evaluation.metrics import Score
from sparkfcm.evaluation.report import render_report
from sparkfcm.evaluation.report.figures import NO_LABEL, OTHERS, REVERSED, confusion, thresholds

MARKUP = '"><script/src=x>&lt;'


class Page(HTMLParser):
    def __init__(self, model, rows):
        super().__init__()
        self.names, self.text = set(), ""
        evaluator = Evaluator(model, keep=3)
        counts = evaluator.count([batch(rows)])
        self.feed(render_report(model, counts, evaluator.mistakes, name=MARKUP, data=MARKUP))

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text(toy_relation_model, toy_entity_model):
    text, mentions = f"Ada joined Acme {MARKUP}", [(0, 1, MARKUP), (2, 3, "ORG")]
    row = document(text, mentions, [(0, MARKUP, 1)], doc_id=MARKUP, domain=MARKUP)
    for model in (toy_relation_model, toy_entity_model):
        page = Page(model, [*toy_documents(12), row])
        assert {"mark", "svg"} <= page.names
        assert not page.names & {"script", "src", "link", "img"}
        assert f"Acme {MARKUP}" in " ".join(page.text.split()).replace("object", "")


def test_documents_with_nothing_to_score_still_give_a_page(toy_relation_model, toy_entity_model):
    for model in (toy_relation_model, toy_entity_model):
        assert "No threshold gives" in Page(model, [document("", [], [])]).text


def test_a_threshold_gives_its_precision_with_the_most_recall():
    points = [(0.9, Score(5, 5, 50)), (0.7, Score(19, 20, 50)), (0.2, Score(30, 40, 50))]
    table = thresholds([*points, (0.1, Score(30, 50, 50))])
    assert table == {0.7: points[2], 0.95: points[1]}


def test_the_confusion_matrix_sets_apart_reversed_and_rare_labels():
    decisions = [("a", "a", True), ("a", "a", False), ("rare", None, False), (None, None, False)]
    matrix = confusion(Counter((DECISION, None, *decision) for decision in decisions), ["a"])
    assert matrix.cells == {("a", "a"): 1, ("a", REVERSED): 1, (OTHERS, NO_LABEL): 1}
