"""Links that obey decisions, and learn from them."""

import itertools
import pickle

import numpy as np
import polars as pl
import pytest

import linkgauge as lg
from linkgauge.cli import main
from reviewing import OPTIONS, answered, links_of, said

WEAK = {"id": "id", "compare": {x: y for x, y in lg.datasets.COMPARE.items() if x != "postcode"}}


@pytest.fixture(scope="module")
def jobs():
    two, one, many = (
        make(2_000, errors=4)
        for make in (
            lg.datasets.two_files,
            lg.datasets.one_file,
            lambda n, errors: lg.datasets.many_files(n, errors=2),
        )
    )
    runs = {
        "link": lambda **more: lg.link(two.a, two.b, **WEAK, **more),
        "dedupe": lambda **more: lg.dedupe(one.records, **WEAK, **more),
        "many": lambda **more: lg.link_many(many.sources, unique=many.unique, **WEAK, **more),
    }
    return {
        name: (run, run(), x.truth) for (name, run), x in zip(runs.items(), (two, one, many), strict=True)
    }


@pytest.fixture(params=["link", "dedupe", "many"])
def job(request, jobs):
    return jobs[request.param]


def test_no_decisions_change_nothing(job):
    _, result, _ = job
    same = result.with_decisions(result.review_queue(5).with_columns(decision=pl.lit("unsure")))
    assert links_of(same) == links_of(result) and same.decisions.height == 5
    for name in ("precision", "recall"):
        assert vars(getattr(same.quality, name)) == pytest.approx(
            vars(getattr(result.quality, name)), abs=0.01
        )


def test_decisions_are_obeyed_at_any_cut_and_in_a_later_run(job):
    run, result, truth = job
    decisions = answered(result.review_queue(150), truth)
    yes, no = (
        set(map(frozenset, decisions.filter(decision=x).select("id_a", "id_b").rows())) for x in (True, False)
    )
    decided = result.with_decisions(decisions)
    assert yes - links_of(result) and no & links_of(result)
    for other in (
        decided,
        decided.at(min_probability=0),
        decided.at(min_precision=1),
        run(known=decided.decisions, seed=5),
    ):
        assert yes <= links_of(other) and not no & links_of(other)
        if other.linkage.one_file:
            sizes = other.clusters["cluster"].value_counts()["count"]
            assert other.links.height == (sizes * (sizes - 1) // 2).sum()
        else:
            assert other.links["id_a"].is_unique().all() and other.links["id_b"].is_unique().all()
    assert decided.review_queue(150).join(decisions, ["id_a", "id_b"]).is_empty()


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_a_saved_result_learns_the_same_and_keeps_its_decisions(job, format, tmp_path):
    _, result, truth = job
    first, second = answered(result.review_queue(120), truth).iter_slices(60)
    result.save(tmp_path, format=format)
    lg.load(tmp_path).with_decisions(first).save(tmp_path, format=format, report=True)
    at_once = result.with_decisions(pl.concat([first, second]))
    for again in (
        lg.load(tmp_path).with_decisions(second),
        pickle.loads(pickle.dumps(result.with_decisions(first))).with_decisions(second),
    ):
        assert links_of(again) == links_of(at_once) and again.decisions.height == 120
        assert again.quality.precision.low == pytest.approx(at_once.quality.precision.low, abs=1e-6)
    assert "Clerical review" in (tmp_path / "report.html").read_text()


def test_a_queue_mends_links_beyond_its_own_pairs_and_the_intervals_hold():
    """The model is told to doubt too much, so its errors have a cause that decisions can show."""
    gains, held = [], []
    for seed in range(5):
        people = lg.datasets.two_files(6_000, errors=4, overlap=0.4, dependent=True, seed=seed)
        result = lg.link(people.a, people.b, **WEAK, assumptions={"coincidence": 6})
        decisions = answered(result.review_queue(100), people.truth)
        decided = result.with_decisions(decisions)
        before, after = result.evaluate(people.truth), decided.evaluate(people.truth)
        mended = (before.links - 2 * before.right) - (after.links - 2 * after.right)
        linked = links_of(result)
        own = sum(
            (frozenset(pair) in linked) != same
            for *pair, same in decisions.select("id_a", "id_b", "decision").rows()
        )
        gains.append(mended - own)
        held.append(decided.quality.precision.low <= after.precision)
    assert np.mean(gains) > 5 and all(held)


def test_decisions_that_refute_the_strict_assumptions_narrow_the_interval(jobs):
    _, result, truth = jobs["dedupe"]
    decided = result.with_decisions(answered(result.review_queue(200), truth))
    before, after = (x.quality.precision for x in (result, decided))
    assert after.high - after.low < (before.high - before.low) / 2
    assert after.low <= decided.evaluate(truth).precision <= after.high


def test_rejecting_one_of_two_equal_partners_links_the_other():
    people = lg.datasets.two_files(500, errors=0)
    a, b = people.truth.row(0)
    result = lg.link(
        people.a, pl.concat([people.b, people.b.filter(id=b).with_columns(id=pl.lit("twin"))]), **OPTIONS
    )
    assert a not in result.links["id_a"]
    for decision, partner in (("no", "twin"), ("yes", b)):
        assert result.with_decisions(said((a, b, decision))).links.filter(id_a=a)["id_b"].to_list() == [
            partner
        ]


def test_any_pair_can_be_accepted_and_a_reviewer_can_think_again(jobs):
    _, result, _ = jobs["link"]
    (a, own), (_, b) = result.links.select("id_a", "id_b").head(2).rows()
    odd = result.with_decisions(said((a, b, "yes")))
    assert odd.links.row(0)[:4] == (a, b, None, 1.0) and odd.links.height == result.links.height - 1
    assert frozenset((a, own)) in links_of(odd.with_decisions(said((a, b, "no"))))


def test_a_rejected_pair_breaks_its_cluster_at_the_weakest_merge(jobs):
    _, result, _ = jobs["dedupe"]
    three = result.clusters.filter(pl.len().over("cluster") == 3).sort("cluster")["id"].head(3).implode()
    firm, weak, _ = result.links.filter(pl.col("id_a").is_in(three)).select("id_a", "id_b").rows()
    after = result.with_decisions(said((*weak[::-1], "no")))
    assert after.links.filter(pl.col("id_a").is_in(three)).select("id_a", "id_b").rows() in (
        [firm],
        [firm[::-1]],
    )


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("link", [("a1", "b1", 1), ("a1", "b2", 1)], r"share a record.*\(a1, b1\), \(a1, b2\)"),
        ("link", [("a1", "b1", 1), ("a1", "b1", 0)], "row 2: this pair is in an earlier row"),
        ("link", [("b1", "a1", 1)], "row 1: this result has no such id_a"),
        ("dedupe", [("r1", "r1", 1)], "both ids are of one record"),
        (
            "dedupe",
            [("r1", "r2", 1), ("r3", "r2", 1), ("r7", "r8", 1), ("r3", "r1", 0)],
            r"\(r1, r3\) is rejected.*: \(r1, r2\), \(r2, r3\)\.",
        ),
        (
            "many",
            [("c1", "a1", 1), ("c2", "a1", 1)],
            r"unique source: \(census c1, admissions a1\), \(census c2, ",
        ),
    ],
)
def test_contradictions_are_named(jobs, name, rows, message):
    with pytest.raises(lg.InputError, match=message):
        jobs[name][1].with_decisions(said(*rows))


def test_a_sample_may_accept_two_records_of_a_repeated_unit():
    people = lg.datasets.two_files(300, repeats=0.2, overlap=0.7)
    result = lg.link(people.a, people.b, **OPTIONS)
    decided = result.with_decisions(answered(result.review_sample(10**6), people.truth))
    assert decided.links["id_a"].is_unique().all() and decided.evaluate(people.truth).precision == 1
    assert any("accepted pairs show that a file repeats" in x for x in decided.quality.warnings)


def test_a_later_run_leaves_out_decisions_on_records_that_have_gone(jobs):
    run, _, _ = jobs["link"]
    result = run(known=said(("a1", "b1", "yes"), ("a2", "gone", "no"), ("a3", "gone", "no")))
    assert result.links.row(0)[:2] == ("a1", "b1") and "2 of the decisions" in result.quality.warnings[-1]
    with pytest.raises(lg.InputError, match="which file is A"):
        run(known=said(("b1", "a1", "yes")))


def test_an_audit_gains_and_loses_only_the_decided_pairs():
    people = lg.datasets.two_files(500)
    given = people.truth.head(200)
    audit = lg.audit(people.a, people.b, links=given, **OPTIONS)
    decided = audit.with_decisions(said((*given.row(0), "no"), (*people.truth.row(300), "yes")))
    assert links_of(decided) ^ links_of(audit) == {frozenset(given.row(0)), frozenset(people.truth.row(300))}


@pytest.mark.parametrize("files", [1, 2])
def test_a_column_of_known_ids_stands_for_decisions(files):
    people = lg.datasets.one_file(3_000, errors=5, duplicates=0.4)
    person = pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.col("entity") + 500_001).otherwise(0)
    records = people.records.join(people.truth, "id").with_columns(person=person.cast(str).str.zfill(7))
    tables = (
        [records]
        if files == 1
        else [x.unique("entity", keep="first", maintain_order=True) for x in records.iter_slices(1_500)]
    )
    result = (lg.dedupe if files == 1 else lg.link)(*tables, **WEAK, known="person").at(min_probability=0.1)
    ids = [
        dict(x.filter(pl.col("person") != "0000000").select("id", "person").rows())
        for x in (tables[0], tables[-1])
    ]
    same = {frozenset((a, b)) for a, b in itertools.product(*ids) if a != b and ids[0][a] == ids[1][b]}
    assert {x for x in links_of(result) if x <= {*ids[0], *ids[1]}} == same != set()


def test_the_command_reads_every_reviewers_file_and_applies_them(tmp_path, capsys):
    people, out = lg.datasets.two_files(1_000, errors=4), tmp_path / "out"
    command = [
        "link",
        str(people.write(tmp_path)),
        "--out",
        str(out),
        "--review",
        "50",
        "--queue",
        "30",
        "--report",
    ]
    assert main(command) == 0 and main(command) == 1
    before = lg.load(out)
    assert {x.stat().st_mode & 0o777 for name in ("review", "queue") for x in out.glob(f"{name}.*")} == {
        0o600
    }
    for name in ("review", "queue"):
        answered(pl.read_csv(out / f"{name}.csv", infer_schema=False), people.truth).write_csv(
            out / f"{name}.csv"
        )
    pl.read_csv(out / "review.csv").head(2).with_columns(~pl.col("decision")).write_csv(
        out / "review-second.csv"
    )
    for _ in range(2):
        assert main(["review", str(out)]) == 1 and lg.load(out).links.equals(before.links)
    assert len(list(out.glob("review-conflicts*"))) == 1
    answered(pl.read_csv(out / "review-conflicts.csv"), people.truth).write_csv(out / "review-conflicts.csv")
    for _ in range(2):
        assert main(["review", str(out), "--report"]) == 0
        assert "Review of 50 pairs" in capsys.readouterr().out
    assert lg.load(out).evaluate(people.truth).f1 > before.evaluate(people.truth).f1
    assert "Clerical review" in (out / "report.html").read_text()
    (tmp_path / "later.toml").write_text(
        f'known = "out/decisions.parquet"\n{(tmp_path / "job.toml").read_text()}'
    )
    reviewed = links_of(lg.load(out))
    assert main(command[:4]) == 1 and "would be lost" in capsys.readouterr().err
    assert main(["link", str(tmp_path / "later.toml"), "--out", str(out)]) == 0
    assert links_of(lg.load(out)) == reviewed


def test_no_step_loses_decisions_or_the_groups(tmp_path):
    people = lg.datasets.two_files(1_000, errors=4)
    first = lg.link(people.a, people.b, **OPTIONS, groups=["sex"])
    first.save(tmp_path)
    rejected, accepted = first.links.row(0)[:2], people.truth.join(first.links, "id_a", "anti").row(0)
    decisions = said((*rejected, "different"), (*accepted, "Same"))
    passed = links_of(first.with_decisions(decisions).with_passes([lg.KeyPass(["surname", "birth_date"])]))
    assert frozenset(accepted) in passed and frozenset(rejected) not in passed

    decided = lg.load(tmp_path).with_decisions(decisions)
    assert decided.tables["groups"].equals(first.tables["groups"])
    assert "before the latest decisions" in decided.quality.warnings[-1]
    decided.save(tmp_path)
    fewer = lg.link(people.a.filter(pl.col("id") != rejected[0]), people.b, **OPTIONS, known=decisions)
    with pytest.raises(lg.OutputError, match="decisions on 1 pairs"):
        fewer.save(tmp_path)


def test_known_decisions_need_ids():
    people = lg.datasets.two_files(300)
    with pytest.raises(lg.SpecError, match="need id"):
        lg.link(people.a, people.b, compare=lg.datasets.COMPARE, known=said((0, 0, "yes")))


@pytest.mark.parametrize(
    ("second", "settlement", "linked"), [("no", "no", False), ("no", "unsure", True), ("yes", "no", True)]
)
def test_a_settlement_counts_while_the_reviewers_differ(jobs, tmp_path, second, settlement, linked):
    result = jobs["link"][1]
    pair, sheets = result.links.row(0)[:2], [tmp_path / x / "queue.csv" for x in ("first", "second")]
    for sheet, decision in zip(sheets, ("yes", second), strict=True):
        sheet.parent.mkdir()
        said((*pair, decision)).write_csv(sheet)
    settling = said((*pair, settlement)).with_columns(batch=pl.lit("settle"))
    decided = result.with_decisions(sheets[0]).with_decisions([sheets[1], settling])
    assert decided.decisions.height == 3 and (frozenset(pair) in links_of(decided)) == linked
