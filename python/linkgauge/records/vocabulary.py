"""Tables of words. Each library is loaded when a field first needs it."""

from functools import cache

import polars as pl

from linkgauge.tables.values import clean_name, clean_words

TITLES = [
    "mr",
    "mrs",
    "ms",
    "miss",
    "mx",
    "dr",
    "prof",
    "professor",
    "sir",
    "dame",
    "lord",
    "lady",
    "rev",
    "revd",
    "hon",
    "adv",
    "capt",
    "col",
    "smt",
    "shri",
    "sri",
    "herr",
    "frau",
    "mme",
    "mlle",
    "sra",
    "srta",
    "dott",
    "ing",
]
PARTICLES = [
    "van",
    "von",
    "der",
    "den",
    "de",
    "del",
    "della",
    "di",
    "da",
    "das",
    "dos",
    "do",
    "du",
    "la",
    "le",
    "el",
    "al",
    "ter",
    "ten",
    "bin",
    "ibn",
    "ben",
    "y",
    "af",
    "zu",
    "st",
]
STREET_WORDS = {
    "st": "street str strasse sts saint", "rd": "road", "ave": "avenue av avenida", "cl": "close",
    "dr": "drive", "ln": "lane", "ct": "court", "pl": "place", "sq": "square", "cres": "crescent",
    "ter": "terrace terr", "blvd": "boulevard bd", "hwy": "highway", "pkwy": "parkway", "gdns": "gardens",
    "gr": "grove", "cir": "circle", "way": "wy", "pde": "parade", "trl": "trail", "mt": "mount",
    "apt": "apartment flat unit suite ste", "n": "north", "s": "south", "e": "east", "w": "west",
    "ne": "northeast", "nw": "northwest", "se": "southeast", "sw": "southwest", "rue": "", "via": "",
    "calle": "", "rua": "", "ul": "ulica",
}  # fmt: skip
"""Each abbreviation, and what else stands for it."""
DISTRICT = r"[a-z]{1,2}\d[a-z\d]?"
"""The first half of a British postcode."""
SEXES = {
    "m": "1 m male man men boy masculine mannlich mann homme masculin hombre varon masculino maschio "
    "maschile homem",
    "f": "2 f female woman women girl feminine w weiblich frau femme feminin mujer femenino feminino femmina "
    "femminile mulher v vrouw k kvinna kvinne kvinde kobieta",
    "x": "3 x other intersex indeterminate d divers nonbinary",
}
SEX_OF = {spelling: sex for sex, spellings in SEXES.items() for spelling in spellings.split()}


@cache
def nickname_table() -> pl.DataFrame:
    """`nickname` and `name`, from the nicknames package."""
    from nicknames import NickNamer

    pairs = sorted((x, name) for name, nicknames in NickNamer.default_lookup().items() for x in nicknames)
    table = pl.DataFrame(pairs, ["nickname", "name"], orient="row")
    return pl.DataFrame([clean_name(column) for column in table])


@cache
def given_names() -> pl.Series:
    return pl.concat(nickname_table().get_columns()).unique()


@cache
def legal_form_pattern() -> str:
    """Matches the legal forms that end a cleaned name. They are those of the cleanco package."""
    from cleanco.termdata import terms_by_country, terms_by_type

    terms = {term for each in (*terms_by_type.values(), *terms_by_country.values()) for term in each}
    forms = clean_words(pl.Series(sorted(term.replace("&", " and ") for term in terms))).drop_nulls()
    return f"(?: (?:{'|'.join(forms.unique().sort())}))+$"


@cache
def calling_code_pattern() -> str:
    """Matches a country's calling code, as the phonenumbers package lists them."""
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

    return "|".join(map(str, COUNTRY_CODE_TO_REGION_CODE))
