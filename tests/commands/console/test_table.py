from sparkfcm.commands.console.rows import print_table


def test_columns_align_and_text_stays_on_its_row(capsys):
    print_table(["name", "score"], [["東京", 0.5], ["a\n\x1bb", None], ["longest", 12]], decimals=1)
    assert capsys.readouterr().out.splitlines() == [
        "name      score",
        "--------  -----",
        "東京        0.5",
        r"a\n\x1bb",
        "longest      12",
    ]
