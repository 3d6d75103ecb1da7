"""The files that a path stands for: itself, those of a folder, a pattern or a zip file, each uncompressed."""

import bz2
import glob
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote

from linkgauge.base.errors import InputError, nearest
from linkgauge.base.memory import SMALL, check_memory

BYTES_PER_BYTE = 6
"""Of memory, while a file is read."""


def _plain(file: IO[bytes]) -> Any:
    return file


def _zstd(file: IO[bytes]) -> Any:
    import pyarrow as pa

    return pa.input_stream(file, compression="zstd")


UNPACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _zstd,
}


@dataclass(frozen=True)
class Part:
    path: Path
    place: PurePosixPath
    """Within the folder or the zip file."""
    zipped: bool = False

    @property
    def suffix(self) -> str:
        packed = self.place.suffix.lower() in UNPACKERS
        return (PurePosixPath(self.place.stem) if packed else self.place).suffix.lower()

    @property
    def partitions(self) -> dict[str, str | None]:
        """The columns that Spark and Hive keep in the names of folders, such as year=2021."""
        named = (map(unquote, name.split("=", 1)) for name in self.place.parent.parts if "=" in name)
        return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in named}

    def source(self) -> Path | io.BytesIO:
        """What is compressed is unpacked in memory, so that no copy is left on a disk."""
        return (
            io.BytesIO(self.content()) if self.zipped or self.place.suffix.lower() in UNPACKERS else self.path
        )

    def content(self) -> bytes:
        place = zipfile.Path(self.path, str(self.place)) if self.zipped else self.path
        blocks: list[bytes] = []
        try:
            with place.open("rb") as file:
                unpacked = UNPACKERS.get(self.place.suffix.lower(), _plain)(file)
                while block := unpacked.read(SMALL):
                    blocks.append(block)
                    needed = BYTES_PER_BYTE * sum(map(len, blocks))
                    check_memory(needed, f"Reading {self.place.name}", "Save the job's columns as Parquet.")
        except (EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile):
            raise InputError(
                f"{self.place.name} cannot be unpacked. It is damaged, or has a password."
            ) from None
        return b"".join(blocks)


def files_at(path: Path) -> dict[Path, PurePosixPath]:
    """Each with its place. Names that start with a dot or an underscore are a writer's notes, and no data."""
    if path.is_file():
        return {path: PurePosixPath(path.name)}
    root = next(each for each in (path, *path.parents) if each.exists() or not each.name)
    pattern = "**/*" if root == path else path.relative_to(root).as_posix()
    found = (Path(name) for name in sorted(glob.glob(pattern, root_dir=root, recursive=True)))  # noqa: PTH207
    return {
        root / x: PurePosixPath(x.as_posix()) for x in found if (root / x).is_file() and _is_data(x.parts)
    }


def parts_of(path: Path) -> list[Part]:
    if any((path / name).is_dir() for name in ("_delta_log", ".hoodie", "metadata")):
        raise InputError(
            f"{path.name} keeps old versions of its rows. Export the table, or give a pattern of files."
        )
    parts = []
    for file, place in files_at(path).items():
        parts += _members(file) if file.suffix.lower() == ".zip" else [Part(file, place)]
    if not parts:
        siblings = (sibling.name for sibling in path.parent.glob("*"))
        absent = f"There is no file {str(path)!r}.{nearest(path.name, siblings)}"
        raise InputError(f"{path.name} holds no files." if path.exists() else absent)
    return parts


def _members(path: Path) -> list[Part]:
    try:
        with zipfile.ZipFile(path) as archive:
            places = sorted(PurePosixPath(name) for name in archive.namelist() if not name.endswith("/"))
    except zipfile.BadZipFile:
        raise InputError(f"{path.name} is not a whole zip file.") from None
    return [Part(path, place, zipped=True) for place in places if _is_data(place.parts)]


def _is_data(names: tuple[str, ...]) -> bool:
    return not any(name.startswith((".", "_", "~$")) and "=" not in name for name in names)
