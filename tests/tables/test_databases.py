"""SQLite, and a PostgreSQL server on loopback that `scripts/with-postgres` starts."""

import os

import polars as pl
import pytest
import sqlalchemy as sql
import tomlkit

import linkgauge as lg
from awkward import COMPARE, A, B, clean_weights, link, weights
from linkgauge.cli import main

SERVER = os.environ.get("LINKGAUGE_TEST_POSTGRES")
needs_server = pytest.mark.skipif(not SERVER, reason="needs a server: see scripts/with-postgres")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=needs_server)])
def uri(request, tmp_path):
    uri = SERVER if request.param == "postgres" else f"sqlite:///{tmp_path / 'people.db'}"
    columns = [sql.Column(name, sql.Date if name == "birth_date" else sql.Text) for name in A.columns]
    table = sql.Table("The People", sql.MetaData(), *columns)
    with sql.create_engine(uri, poolclass=sql.NullPool).begin() as connection:
        table.drop(connection, checkfirst=True)
        table.create(connection)
        connection.execute(table.insert(), A.with_columns(pl.col("birth_date").str.to_date()).to_dicts())
    return uri


def test_a_table_or_a_query_links_as_the_file_does(uri):
    query = """SELECT * FROM "The People" WHERE id LIKE 'a%' OR id = ':none'"""
    for source in ({"uri": uri, "table": "The People"}, {"uri": uri, "query": query}):
        result = link(source)
        assert weights(result.links) == clean_weights()
    assert result.joined().height == result.quality.links
    assert link({"uri": uri, "query": 'SELECT * FROM "The People" WHERE 1 = 0'}).links.is_empty()


def test_a_spec_names_a_database(uri, tmp_path):
    B.write_csv(tmp_path / "b.csv")
    a = {"uri": uri.replace(f"{tmp_path}/", ""), "table": "The People"}
    (tmp_path / "job.toml").write_text(tomlkit.dumps({"b": "b.csv", "id": "id", "a": a, "compare": COMPARE}))
    assert main(["link", str(tmp_path / "job.toml"), "--out", str(tmp_path / "out")]) == 0
    assert weights(lg.load(tmp_path / "out").links) == clean_weights()


def test_a_query_changes_nothing(uri):
    with pytest.raises(lg.InputError):
        link({"uri": uri, "query": 'DELETE FROM "The People" RETURNING *'})
    assert weights(link({"uri": uri, "table": "The People"}).links) == clean_weights()


def test_mistakes_are_named(uri, tmp_path):
    with pytest.raises(lg.InputError, match="nobody"):
        link({"uri": uri, "table": "nobody"})
    with pytest.raises(lg.SpecError, match="a query or a table"):
        link({"uri": uri})
    with pytest.raises(lg.InputError, match="There is no file"):
        link({"uri": f"sqlite:///{tmp_path / 'absent.db'}", "table": "people"})
    assert not (tmp_path / "absent.db").exists()


@needs_server
@pytest.mark.parametrize("uri", ["postgres"], indirect=True)
def test_no_password_or_value_is_shown_or_saved(uri, tmp_path, monkeypatch):
    password = os.environ["PGPASSWORD"]
    with pytest.raises(lg.InputError) as caught:
        link({"uri": uri, "query": 'SELECT CAST(surname AS INT) FROM "The People"'})
    assert not any(name in str(caught.value) for name in A["surname"].drop_nulls() if len(name) > 4)

    monkeypatch.delenv("PGPASSWORD")
    monkeypatch.setenv("REGISTRY_KEY", password)
    inline = {"uri": uri.replace("@", f":{password}@"), "table": "The People"}
    for source in ({"uri": uri, "table": "The People", "password_env": "REGISTRY_KEY"}, inline):
        link(source).save(tmp_path, report=True)
        assert not any(password.encode() in path.read_bytes() for path in tmp_path.iterdir())
    with pytest.raises(lg.InputError, match="authentication failed") as caught:
        link(inline | {"uri": uri.replace("@", ":mistyped@")})
    assert "mistyped" not in str(caught.value)


def test_an_address_in_place_of_a_path_is_not_shown(tmp_path, capsys):
    address = "postgresql://linker:hunter2@127.0.0.1/health"
    (tmp_path / "job.toml").write_text(tomlkit.dumps({"records": address}))
    for given in (["dedupe", address], ["link", address, address], ["dedupe", str(tmp_path / "job.toml")]):
        assert main([*given, "--out", str(tmp_path / "out")]) == 1
    with pytest.raises(lg.InputError, match="An address is no path"):
        link(address)
    assert "hunter2" not in capsys.readouterr().err
