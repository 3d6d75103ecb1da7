"""What results and plans share: a report, its charts, and a folder of files."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

from linkgauge.assess.planning.forecasts import PlannedLinkage
from linkgauge.base.folder import Folder
from linkgauge.base.storage import REPORT_FILE, Place, home_expanded, write_file
from linkgauge.linkage.linkage import Linkage
from linkgauge.report.charts import Charts
from linkgauge.report.findings import Findings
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

    def report(self, path: Place, *, min_group: int = MIN_GROUP) -> None:
        """Write the quality report, as docs/report.md describes. Smaller groups are suppressed."""
        write_file(place := home_expanded(path), render(self._published, min_group))
        if place.name == REPORT_FILE and (place.parent / "quality.json").exists():
            Folder(place.parent).adopt(REPORT_FILE, self._published.quality.to_json())

    def save(
        self, folder: Place, *, format: str = "parquet", report: bool = False, min_group: int = MIN_GROUP
    ) -> None:
        """Write the files, with tables as "parquet" or "csv". If that fails, the folder stays as it was."""
        page = {REPORT_FILE: render(self._published, min_group)} if report else {}
        self._save(home_expanded(folder), format, page)
