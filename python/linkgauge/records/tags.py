"""Relations between the values of a field, such as a nickname and its name, or a year and its dates.

Each value seeks some tags and offers some. Two values are related if either offers a tag that the other
seeks. A relation turns a table of `code` and `text` into two such tables: the sought, and the offered.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import polars as pl
from anyascii import anyascii

from linkgauge.base.arrays import Codes
from linkgauge.records.addresses import address_parts
from linkgauge.records.vocabulary import DISTRICT, PARTICLES, nickname_table
from linkgauge.tables.values import clean_name

Tables: TypeAlias = tuple[pl.DataFrame, pl.DataFrame]
TEXT = pl.col("text")
WORDS = TEXT.str.split(" ")
ADDRESS_WORDS = 8
"""The most that an address has, if it is to begin another."""
ONLY_RARE = ("rare_word", "model_number")
FEW_HOLDERS = 6
"""A word that more distinct values hold names a class, as "1080p" does, and no longer one thing."""


class Tags(NamedTuple):
    """Rows of a value's code and the number of a tag. Tags that relate no two values are left out."""

    seeks: Codes
    offers: Codes


def tags_of(relation: str, values: pl.Series, common: Callable[[str], pl.Series] | None = None) -> Tags:
    """`common` gives a relation's common tags, if they are not to be those of these values."""
    seeks, offers = _related(relation, values)
    if relation in ONLY_RARE:
        offers = offers.filter(~TEXT.is_in((common(relation) if common else _common(offers)).implode()))
    seeks = seeks.drop_nulls().unique()
    offers = offers.filter(TEXT.is_in(seeks["text"].implode())).unique() if seeks.height else seeks
    both = pl.concat([seeks.join(offers, "text", "semi"), offers])
    useful = both.group_by("text").agg(pl.n_unique("code")).filter(pl.col("code") > 1)
    numbers = useful.select("text").sort("text").with_row_index("tag")
    sought, offered = (
        x.join(numbers, "text").select("code", "tag").to_numpy(order="c") for x in (seeks, offers)
    )
    return Tags(sought, offered)


def common_tags(relation: str, values: pl.Series) -> pl.Series:
    return _common(_related(relation, values)[1])


def _related(relation: str, values: pl.Series) -> Tables:
    return RELATIONS[relation](values.to_frame("text").with_row_index("code", 1))


def _common(offers: pl.DataFrame) -> pl.Series:
    return offers.unique().group_by("text").len().filter(pl.col("len") > FEW_HOLDERS)["text"]


def _forms(table: pl.DataFrame, *forms: pl.Expr) -> pl.DataFrame:
    """A row for each form of each value. A form may be a list."""
    made = (table.select("code", text=form) for form in forms)
    return pl.concat(x.explode("text") if x["text"].dtype == pl.List else x for x in made)


def _several_words(table: pl.DataFrame) -> pl.DataFrame:
    return table.filter(TEXT.str.contains(" ", literal=True))


def name_form(table: pl.DataFrame) -> Tables:
    """Other spacing, order or particles; or in Latin letters. Two other scripts never meet through these."""
    bare = TEXT.str.replace(f"^(?:(?:{'|'.join(PARTICLES)}) )+", "")
    forms = _forms(
        _several_words(table), TEXT.str.replace_all(" ", ""), bare, WORDS.list.sort().list.join(" ")
    )
    other_script = table.filter(TEXT.str.len_bytes() > TEXT.str.len_chars())
    latin = clean_name(pl.Series("text", map(anyascii, other_script["text"]), pl.String))
    romanised = _forms(other_script.with_columns(latin), TEXT, TEXT.str.replace_all(" ", ""))
    return pl.concat([forms, romanised]), pl.concat([table, forms])


def nickname(table: pl.DataFrame) -> Tables:
    """Or another form. Two nicknames of one name are related, unless one is a name in its own right."""
    known = nickname_table()
    names = table.join(known, left_on="text", right_on="nickname")
    only_nicknames = names.filter(~TEXT.is_in(known["name"].implode()))
    seeks, offers = name_form(table)
    return pl.concat([seeks, _forms(names, pl.col("name"))]), pl.concat(
        [offers, _forms(only_nicknames, pl.col("name"))]
    )


def forename(table: pl.DataFrame) -> Tables:
    """ "John Michael" is related to "John", "Michael" and "John M", but not to "John Paul"."""
    starts = (TEXT.str.extract(r"^(\S+ \S+) "), TEXT.str.extract(r"^(\S+ \S)"))
    return _forms(_several_words(table), TEXT.str.extract_all(r"\S\S+"), *starts), table


def surname_part(table: pl.DataFrame) -> Tables:
    return _forms(_several_words(table), WORDS).filter(
        ~TEXT.is_in(PARTICLES), TEXT.str.len_chars() > 1
    ), table


def initial(table: pl.DataFrame) -> Tables:
    # In a script without capitals, one character can be a whole name.
    seeks = _forms(table, TEXT.str.extract(r"^(\p{Ll})(?: |$)")).drop_nulls()
    return seeks, _forms(table if seeks.height else seeks, TEXT.str.head(1))


def _part(table: pl.DataFrame, cut: Callable[[int], pl.Expr], shortest: int) -> Tables:
    """A value that is at least two characters shorter than another, and one end of it."""
    length = TEXT.str.len_chars()
    lengths = table.select(length.unique()).to_series().to_list()
    short = [n for n in lengths if shortest <= n <= max(lengths) - 2]
    offers = (_forms(table.filter(length >= n + 2), cut(n)) for n in short)
    return table.filter(length.is_in(short)), pl.concat([table.clear(), *offers])


def wider_postcode(table: pl.DataFrame) -> Tables:
    """One begins the other. British districts vary in length, so M1 does not begin M11 1AA."""
    british = rf"^({DISTRICT})(\d)[a-z]{{2}}$"
    is_british = TEXT.str.contains(british)
    wider = (TEXT.str.extract("^([a-z]+)"), *(TEXT.str.replace(british, x) for x in ("$1", "$1 $2")))
    _, offers = _part(table.filter(~is_british), TEXT.str.head, 2)
    return table, pl.concat([offers, _forms(table.filter(is_british), *wider)])


def _begins(parts: pl.DataFrame, text: pl.Expr) -> Tables:
    """The words of one begin the other, to which a town may be added."""
    whole = _forms(parts, text).drop_nulls()
    starts = (TEXT.str.extract(rf"^(\S+(?: \S+){{{n}}}) ") for n in range(ADDRESS_WORDS))
    return whole, _forms(whole, TEXT, *starts).drop_nulls()


def building(table: pl.DataFrame) -> Tables:
    return _begins(address_parts(table), pl.col("number") + " " + pl.col("place"))


def similar_building(table: pl.DataFrame) -> Tables:
    """One number, and a street's name that begins the other, or meets it if each may drop a letter."""
    parts, name = address_parts(table), pl.col("name")
    names = parts.select(name.unique()).filter(name.str.contains(r"^\D{4,30}$"))
    at = pl.col("at")
    shortened = (
        names.with_columns(at=pl.int_ranges(name.str.len_chars() + 1))
        .explode("at")
        .select(name, short=name.str.head(at) + name.str.slice(at + 1))
        .filter(name.n_unique().over("short") > 1)
    )
    slips = _forms(parts.join(shortened, "name"), pl.col("number") + "~" + pl.col("short"))
    seeks, offers = _begins(parts, pl.col("number") + " " + name)
    return pl.concat([seeks, slips]), pl.concat([offers, slips])


def street(table: pl.DataFrame) -> Tables:
    return _begins(address_parts(table), pl.col("street"))


def rare_word(table: pl.DataFrame) -> Tables:
    words = _forms(table, TEXT.str.extract_all(r"\S{3,}"))
    return words, words


def model_number(table: pl.DataFrame) -> Tables:
    """A word of letters and digits, which the other value may write in pieces or with a suffix."""
    words = _forms(table.filter(TEXT.str.contains(r"\d")), WORDS)
    following = [pl.when(pl.col("code").shift(-n) == pl.col("code")).then(TEXT.shift(-n)) for n in (1, 2)]
    runs = _forms(words, TEXT, TEXT + following[0], TEXT + following[0] + following[1])
    is_code = TEXT.str.contains(r"\d") & TEXT.str.contains(r"\p{L}|^\d{6}") & (TEXT.str.len_chars() >= 4)
    runs = runs.filter(is_code)
    offers = _forms(runs, TEXT, TEXT.str.head(-1), TEXT.str.head(-2)).filter(is_code)
    return words.filter(is_code), offers


def _known_digits(table: pl.DataFrame) -> pl.DataFrame:
    return _forms(table, TEXT.str.replace(r"^(\d{4}|\d{6})(?:\?\?)+$", "$1"))


RELATIONS: dict[str, Callable[[pl.DataFrame], Tables]] = {
    **{each.__name__: each for each in (name_form, nickname, forename, surname_part, initial)},
    **{
        each.__name__: each
        for each in (building, similar_building, street, rare_word, model_number, wider_postcode)
    },
    "date_prefix": lambda table: _part(_known_digits(table), TEXT.str.head, 4),
    "suffix": lambda table: _part(table, TEXT.str.tail, 6),
    "user": lambda table: (users := _forms(table, TEXT.str.extract("^(.+)@")), users),
}
