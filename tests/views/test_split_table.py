from hornbeam import split_table

X = {"noise": list("ababab"), "first": list("aaabbb"), "second": list("dddccc")}


def test_columns_that_tie_are_named():
    table = split_table(X, list("xxxyyy"))
    assert table.ties == dict.fromkeys(("id3", "c45", "cart"), ("first", "second"))
    assert table.to_dict()["ties"]["id3"] == ["first", "second"]
    assert "Tie: first, second have the same information gain. ID3 takes first." in str(table)


def test_ties_do_not_depend_on_the_units_of_a_number():
    for unit in (1e-9, 1, 1e9):
        table = split_table(X, [unit * value for value in (0.1, 0.2, 0.3, 1.1, 1.2, 1.4)], task="regression")
        assert table.ties == {"cart": ("first", "second")}


def test_a_clear_winner_has_no_tie():
    table = split_table({name: X[name] for name in ("noise", "first")}, list("xxxyyy"))
    assert table.ties == {} and "Tie" not in str(table)
