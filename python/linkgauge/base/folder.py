"""A folder that holds one whole run, among files that may be the user's.

A run is written in a scratch folder, with a manifest of its files' digests. One rename then makes it the
folder's run. Its files move into place after that, and until they have, readers find them where they wait.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from linkgauge.base.errors import InputError, OutputError
from linkgauge.base.storage import FORMAT, Content, read_json, write_content, write_file, writing_to

SCRATCH, WAITING, LOCK = ".writing", ".written", ".writing.lock"
SAME_SAVE = 2
"""Seconds within which the files of one save came into place."""


@dataclass(frozen=True)
class Folder:
    path: Path
    manifest: str = "quality.json"

    def find(self, name: str) -> Path:
        """Where a file of the folder's run is."""
        waiting = self.path / WAITING / name
        return waiting if waiting.exists() else self.path / name

    def read(self) -> dict[str, Any]:
        return read_json(self.find(self.manifest))

    def checked(self, name: str, saved: Mapping[str, Any]) -> Path:
        if "digests" in saved and saved["digests"].get(name) != _digest(self.find(name)):
            raise InputError(
                f"{self.path} holds files from different runs, or {name} was changed. Run the job again."
            )
        return self.find(name)

    def check_free(self, names: Iterable[str], inputs: Collection[Path]) -> None:
        """Refuses now what `save` would refuse."""
        self._check_outside(inputs)
        if self.path.exists():
            with writing_to(self.path), self._locked():
                self._replaceable(names, inputs)

    def _replaceable(self, names: Iterable[str], inputs: Collection[Path]) -> list[str]:
        """The files of the last run, if a run of these can take its place with no loss."""
        self._settle()
        saved: Mapping[str, Any] = {}
        with suppress(InputError):
            saved = self.read()
        listed = saved.get("written")
        # Only names that are in the folder count, whatever a manifest says.
        own = [x.name for x in self.path.glob("*") if isinstance(listed, list) and x.name in listed]
        own += [self.manifest] * (isinstance(listed, list) and (self.path / self.manifest).exists())
        for name in dict.fromkeys([*names, self.manifest, *own]):
            if not os.path.lexists(path := self.path / name):
                continue
            if any(each.exists() and path.exists() and each.samefile(path) for each in inputs):
                problem = "is an input of this job"
            elif name not in own or not path.is_file():
                problem = "is not a file that an earlier save wrote"
            elif self._has_changed(name, saved):
                problem = "has changed since it was saved"
            else:
                continue
            raise OutputError(f"{path} {problem}, and would be lost. Save in another folder, or move it.")
        return own

    def _check_outside(self, inputs: Collection[Path]) -> None:
        if any(each.is_dir() and self.path.resolve().is_relative_to(each.resolve()) for each in inputs):
            raise OutputError(f"{self.path} is in a folder that this job reads. Save in another folder.")

    def save(
        self,
        files: Mapping[str, Content],
        about: Mapping[str, Any] | None = None,
        inputs: Collection[Path] = (),
    ) -> None:
        """Replaces the last run by these files, and by a manifest that also says this `about` them."""
        self._check_outside(inputs)
        scratch = self.path / SCRATCH

        def write(name: str) -> str:
            write_content(scratch / name, files[name])
            return _digest(scratch / name)

        with writing_to(self.path), self._locked():
            last = self._replaceable(files, inputs)
            try:
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                with ThreadPoolExecutor(os.cpu_count()) as threads:
                    digests = dict(zip(files, threads.map(write, files), strict=True))
                saved = {"format": FORMAT, **(about or {}), "written": list(files), "digests": digests}
                saved = json.loads(json.dumps(saved, allow_nan=False))
                write_content(scratch / self.manifest, json.dumps(saved | {"digest": _seal(saved)}, indent=1))
                write_content(
                    scratch / WAITING, json.dumps({name: _digest(self.path / name) for name in last})
                )
                scratch.replace(self.path / WAITING)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
                self._settle()

    def adopt(self, name: str, about: Mapping[str, Any]) -> None:
        """Counts a file among the run's, if the manifest says this `about` the run."""
        with suppress(InputError), writing_to(self.path), self._locked():
            saved = self.read()
            if saved.get("digest") == _seal(saved) and saved == saved | json.loads(json.dumps(about)):
                saved["digests"][name] = _digest(self.path / name)
                saved["written"] = list(saved["digests"])
                write_file(self.find(self.manifest), json.dumps(saved | {"digest": _seal(saved)}, indent=1))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Saves take turns. The system frees the lock of one that is killed."""
        from filelock import FileLock

        path, held = self.path / LOCK, list[int]()
        while True:
            with FileLock(path, on_acquired=held.append):
                # Each holder removes the file, and a lock on one that is gone keeps nobody out.
                if not os.fstat(held[-1]).st_nlink:
                    continue
                try:
                    yield
                    return
                finally:
                    with suppress(OSError):
                        path.unlink()

    def _settle(self) -> None:
        """Moves a waiting run into place. The old files go first, so that no program sees a mix."""
        waiting = self.path / WAITING
        if (old := waiting / WAITING).exists():
            for name, digest in reversed(json.loads(old.read_bytes()).items()):
                if (path := self.path / Path(name).name).is_file() and _digest(path) == digest:
                    path.unlink()
            old.unlink()
        for path in sorted(waiting.glob("*"), key=lambda path: path.name == self.manifest):
            if os.path.lexists(place := self.path / path.name):
                raise OutputError(f"{place} is in the way of a save that was cut short. Move it.")
            path.replace(place)
        if waiting.exists():
            waiting.rmdir()

    def _has_changed(self, name: str, saved: Mapping[str, Any]) -> bool:
        if "digests" not in saved:
            # Format 1 has no digests, but its manifest came into place last.
            path, manifest = (self.find(each).stat() for each in (name, self.manifest))
            return max(path.st_mtime, path.st_ctime) > max(manifest.st_mtime, manifest.st_ctime) + SAME_SAVE
        if name == self.manifest:
            return bool(saved.get("digest") != _seal(saved))
        return bool(saved["digests"].get(name) != _digest(self.find(name)))


def write_files(folder: Path, files: Mapping[str, Content]) -> None:
    """For files that are not results, and so have no quality.json."""
    Folder(folder, ".files.json").save(files)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _seal(saved: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps({**saved, "digest": None}, sort_keys=True).encode()).hexdigest()
