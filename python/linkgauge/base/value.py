"""The base of values that cache what cannot be pickled."""

import dataclasses
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, eq=False, repr=False)
class Value:
    """Pickles as its fields alone. What it had cached, such as a kernel's object, is made again on use."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
