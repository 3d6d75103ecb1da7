import shutil

import pytest

import linkgauge as lg
from registers import JOB, until


@pytest.fixture(scope="session")
def people():
    return lg.datasets.many_files(2_000, seed=2)


@pytest.fixture(scope="session")
def original(people, tmp_path_factory):
    path = tmp_path_factory.mktemp("register") / "spine"
    return lg.Register.create(path, until(people, 9), unique=people.unique, **JOB)


@pytest.fixture
def spine(original, tmp_path):
    return lg.Register(shutil.copytree(original.path, tmp_path / "spine"))


@pytest.fixture(scope="session")
def extract(people):
    return people.sources["admissions"].filter(month=10)
