import pandas as pd
import polars as pl
import pytest

import linkgauge as lg
from linkgauge.records.encode import encode
from linkgauge.spec.options import parse_spec


def records_of(*tables):
    names = [f"file {n}" for n in range(len(tables))]
    return encode(tables, parse_spec("link", names, {"compare": {"town": "exact"}}))


def test_any_number_of_files_share_one_dictionary():
    towns = [["Ayr", "Bath"], ["bath", None, "Cork"], ["AYR"], []]
    records = records_of(*(pl.DataFrame({"town": each}, {"town": pl.String}) for each in towns))
    assert records.fields[0].dictionary.values.to_list() == ["ayr", "bath", "cork"]
    assert [sorted(records.codes[records.rows(file), 0]) for file in range(4)] == [[1, 2], [0, 2, 3], [1], []]


def test_each_file_is_shuffled_in_its_own_way():
    table = pl.select(town=pl.int_range(50))
    assert len({tuple(file.order) for file in records_of(*[table] * 5).files}) == 5


@pytest.mark.parametrize("read", [lambda file: file.read(["size"]), lambda file: file.read_as_given()])
def test_a_table_that_changed_in_memory_is_not_read_again(read):
    table = pd.DataFrame({"town": ["Ayr", "Bath"], "size": [46, 94]})
    (file,) = records_of(table).files
    table["more"] = 1
    assert read(file)["size"].to_list() == [46, 94]
    table["town"] = ["Bath", "Ayr"]
    with pytest.raises(lg.InputError, match="has changed"):
        read(file)


def test_the_key_any_says_what_it_needs():
    with pytest.raises(lg.SpecError, match="several `columns`"):
        records_of(pl.DataFrame({"town": ["Ayr"]})).key("any(town)")
