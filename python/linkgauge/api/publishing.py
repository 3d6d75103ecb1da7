"""What results and plans share: a report, its charts, and a folder of files."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from linkgauge.assess.planning.forecasts import PlannedLinkage
from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.base.folder import Folder
from linkgauge.base.storage import REPORT_FILE, Place, home_expanded, write_file
from linkgauge.linkage.linkage import Linkage
from linkgauge.linkage.many import ManyLinkage
from linkgauge.report.charts import Charts
from linkgauge.report.findings import Findings
from linkgauge.report.notebook import in_notebook
from linkgauge.report.page import render
from linkgauge.report.privacy import MIN_GROUP


class Publishing(ABC):
    @property
    @abstractmethod
    def _published(self) -> Linkage | PlannedLinkage: ...

    @abstractmethod
    def _save(self, folder: Path, format: str, others: dict[str, str]) -> None: ...

    @cached_property
    def charts(self) -> Charts:
        """The report's charts, one by one."""
        return Charts(Findings(self._published))

    def report(
        self,
        path: Place,
        *,
        min_group: int = MIN_GROUP,
        title: str | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        """Write the quality report, as docs/report.md describes. `names` are what it calls the files."""
        write_file(place := home_expanded(path), render(_renamed(self._published, names), min_group, title))
        if place.name == REPORT_FILE and (place.parent / "quality.json").exists():
            Folder(place.parent).adopt(REPORT_FILE, self._published.quality.to_json())

    def save(
        self,
        folder: Place,
        *,
        format: str = "parquet",
        report: bool = False,
        min_group: int = MIN_GROUP,
        title: str | None = None,
    ) -> None:
        """Write the files, with tables as "parquet" or "csv". If that fails, the folder stays as it was."""
        page = {REPORT_FILE: render(self._published, min_group, title)} if report else {}
        self._save(home_expanded(folder), format, page)

    def _repr_html_(self) -> str:
        return str(in_notebook(self._published))


def _renamed(source: Linkage | PlannedLinkage, names: Sequence[str] | None) -> Linkage | PlannedLinkage:
    if names is None:
        return source
    if not isinstance(source, Linkage) or len(names := validate.names("names", names)) != len(source.inputs):
        raise SpecError("names must have a different name for each file of the result.")
    inputs = tuple(dataclasses.replace(x, name=name) for x, name in zip(source.inputs, names, strict=True))
    renamed = dataclasses.replace(source, inputs=inputs)
    return dataclasses.replace(renamed, names=tuple(names)) if isinstance(renamed, ManyLinkage) else renamed
