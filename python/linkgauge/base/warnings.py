"""Warnings about a result. docs/reading-estimates.md explains each cause."""

from typing import Literal, Self, TypeAlias

Cause: TypeAlias = Literal[
    "weak_fields", "blocking_loss", "too_little_data", "no_likely_links", "no_pairs", "empty_file",
    "repeated_units", "ties", "overlap", "uninformative_field", "no_shared_values", "heaped_value",
    "unreadable_values", "failed_check", "not_identified", "poor_fit", "estimates_disagree", "large_units",
    "placeholders", "recoded", "unused_columns", "undecided_pairs", "no_cut_off", "unsupported_links",
    "unrecorded", "unused_decisions", "drift", "refit_due",
]  # fmt: skip


class QualityWarning(str):
    """The text of a warning, with its `cause`, and a `public` form that quotes no record."""

    cause: Cause
    public: str

    def __new__(cls, cause: Cause, text: str, public: str | None = None) -> Self:
        warning = super().__new__(cls, text)
        warning.cause, warning.public = cause, text if public is None else public
        return warning

    def __reduce__(self) -> tuple[type[Self], tuple[str, ...]]:
        return type(self), (self.cause, str(self), self.public)

    def in_stratum(self, number: int) -> "QualityWarning":
        """By its place among the strata, since its label is a value."""
        return QualityWarning(
            self.cause, f"Stratum number {number}: {self}", f"In one stratum: {self.public}"
        )
