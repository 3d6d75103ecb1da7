"""Gives each plain comparison the kind and the role that its column turns out to have."""

import dataclasses
from collections.abc import Collection, Sequence

import polars as pl

from linkgauge.records.cleaning import clean_sex
from linkgauge.records.files import File
from linkgauge.records.meanings import Meaning, meaning_of
from linkgauge.records.profiles import SAMPLED_ROWS, SEVERAL_WORDS, Profile
from linkgauge.spec.compare import parse_comparison
from linkgauge.spec.comparisons import Comparison
from linkgauge.spec.kinds import FirstName, Location, PersonalName, Surname
from linkgauge.spec.options import Spec
from linkgauge.tables.values import is_list, safely_named

ADAPTING: dict[str, dict[str, bool]] = {
    "exact": {"recode": True},
    "date": {"partial": True},
    "text": {"model_numbers": True},
}
"""What a plain kind gains even when its meaning stays unknown."""
FIRST_NAME, SURNAME = Meaning("first name", "own", "first_name"), Meaning("surname", "family", "surname")


def understood(spec: Spec, frames: Sequence[pl.DataFrame], files: Sequence[File]) -> dict[str, Comparison]:
    profiles = {}
    for label in spec.plain:
        samples = (
            safely_named(frame[label]).gather(file.order[:SAMPLED_ROWS])
            for frame, file in zip(frames, files, strict=True)
            if label in frame
        )
        profiles[label] = Profile.of(label, samples)
    plain = {label: spec.compare[label].kind for label in profiles}
    find_names(
        [profile for label, profile in profiles.items() if plain[label] == "name"], list(profiles.values())
    )
    compare = spec.compare | {
        label: comparison_for(profile, plain[label]) for label, profile in profiles.items()
    }
    in_passes = {name for step in spec.passes for name in step.names}
    free = [x for x in profiles.values() if x.name not in in_passes and plain[x.name] == "number"]
    return _with_swap(
        _with_location(compare, free), [x for x in compare if any(is_list(f[x]) for f in frames if x in f)]
    )


def comparison_for(profile: Profile, plain: str) -> Comparison:
    kind, role = profile.kind_within(plain), profile.meaning.role if profile.meaning else None
    if kind in (plain, "location"):
        options = {"role": role or "unknown", "placeholders": True, **ADAPTING.get(plain, {})}
        return parse_comparison(profile.name, {"kind": plain, **options})
    # Values alone cannot tell a person's number from a household's.
    role = role or ("unknown" if kind == "identifier" else None)
    return parse_comparison(profile.name, {"kind": kind} | ({"role": role} if role else {}))


def find_names(names: Sequence[Profile], everything: Sequence[Profile]) -> None:
    """Tell first names and surnames that their own header and values do not, from the other columns."""
    open_names = [x for x in names if (x.meaning is None or x.means("name")) and x.share(SEVERAL_WORDS) < 0.5]
    first = any(x.means("first name") or x.holds("first_name") for x in names)
    open_names = [x for x in open_names if not x.holds("first_name") and x.chance_of_equality < 0.02]
    sex = next((x for x in everything if x.holds("sex")), None) if open_names and not first else None
    if told := [x for x in open_names if sex and _tells_sex(x, sex)]:
        told[0].meaning, first = FIRST_NAME, True
        open_names.remove(told[0])
    named = [x for x in open_names if x.means("name")]
    if any(x.means("surname") for x in everything):
        for profile in named[: not first]:
            profile.meaning = FIRST_NAME
    elif first and len(named or open_names) == 1:
        (named or open_names)[0].meaning = SURNAME


def _tells_sex(name: Profile, sex: Profile) -> bool:
    if len(name.text) != len(sex.text):
        return False
    table = pl.DataFrame({"name": name.text, "sex": clean_sex(sex.text)}).drop_nulls()

    def pairs(*columns: str) -> int:
        sizes = table.group_by(columns).len()["len"].cast(pl.Int64)
        return int((sizes * (sizes - 1)).sum())

    # A person's own records share a surname and a sex too, so most pairs must be namesakes.
    chance = pairs("sex") / max(table.height**2, 1)
    return pairs("name") > 5 * table.height and pairs("name", "sex") > (0.75 + 0.25 * chance) * pairs("name")


def _with_location(compare: dict[str, Comparison], numbers: Sequence[Profile]) -> dict[str, Comparison]:
    """Two coordinates are one field, which takes the place of the first."""
    both = [x for x in numbers if x.holds("location")]
    both = [x for x in both if x.meaning] or both
    # Without headers, the one that goes past 90 is the longitude.
    both.sort(key=lambda x: x.means("longitude") if x.meaning else x.share(r"^-?(?:\d{3}|9\d)") > 0.1)
    if len(both) != 2 or (both[0].meaning and both[0].meaning == both[1].meaning):
        return compare
    first, second = (x.name for x in both)
    label = first if "location" in compare else "location"
    place = Location(columns=[first, second])
    return dict((label, place) if x == first else (x, each) for x, each in compare.items() if x != second)


def _with_swap(compare: dict[str, Comparison], lists: Collection[str]) -> dict[str, Comparison]:
    """A person's first name and surname may have changed places. A middle name or a mother's has not."""

    def main(kind: type[FirstName | Surname], meaning: Meaning) -> list[tuple[str, PersonalName]]:
        found = {
            x: each
            for x, each in compare.items()
            if isinstance(each, kind) and not each.pinned and x not in lists
        }
        plain = [x for x in found if (meaning_of(x) or meaning).name in (meaning.name, "name")]
        return [(x, found[x]) for x in plain if found[x].role == meaning.role]

    first, last = main(FirstName, FIRST_NAME), main(Surname, SURNAME)
    if not first or not last or any(getattr(each, "swap", None) for each in compare.values()):
        return compare
    ends = (first[0], last[0]), (last[0], first[0])
    return compare | {label: dataclasses.replace(each, swap=other) for (label, each), (other, _) in ends}
