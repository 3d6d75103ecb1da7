import linkgauge as lg


def test_small_files_are_compared_in_full():
    people = lg.datasets.two_files(500)
    result = lg.link(people.a, people.b, compare=lg.datasets.COMPARE)
    assert result.model.block == ((),)
    assert "Blocking chosen: all pairs" in repr(result)


def test_chosen_rules_lose_no_more_than_hand_picked_ones(tmp_path):
    people = lg.datasets.two_files(40_000)
    job = {"id": "id", "compare": lg.datasets.COMPARE}
    chosen = lg.link(people.a, people.b, **job)
    given = lg.link(people.a, people.b, **job, block=lg.datasets.BLOCK)
    assert all(chosen.model.block)
    assert chosen.evaluate(people.truth).f1 > given.evaluate(people.truth).f1 - 0.001
    chosen.save(tmp_path)
    assert lg.load(tmp_path).model.block == chosen.model.block
