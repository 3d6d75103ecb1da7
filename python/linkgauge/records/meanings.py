"""What a column's header says that it holds, in English and other common languages."""

import re
from functools import cache
from typing import NamedTuple

import polars as pl

from linkgauge.tables.values import clean_name


class Meaning(NamedTuple):
    name: str
    """The same for columns that can be compared with each other."""
    role: str
    kind: str | None = None


BIRTH = "birth|born|geburts?|geb|naissance|nacimiento|nascimento|nascita|geboorte|fodsels?|fodelse"
NAME, DATE, DAY = "names?|nm", "date|dt|datum|dat|dato|fecha|data", "day|jour|dia|giorno"
SURNAME = f"(?:sur|last ?)?(?:{NAME})"


def _with(first: str, second: str) -> str:
    """Both words in either order, as in "date of birth", "birthdate" and "fecha de nacimiento"."""
    return f"(?:{first}) ?(?:(?:of|de|da|di) ?)?(?:{second})|(?:{second}) ?(?:(?:of|de|da|di) ?)?(?:{first})"


# The first that is found among a header's words counts, so the particular come before the general.
# Each line of a pattern is another way to write it.
HEADERS = {
    ("former surname", "family", "surname"): f"""{_with("maiden|former|previous|prev|birth", SURNAME)}
        maiden|nee|geburtsname|madchenname|nom de (?:naissance|jeune fille)|meisjesnaam""",
    ("middle name", "own", "first_name"): """middle ?(?:names?|initials?)?|mname|mi
        (?:second|other) (?:given |fore)names?""",
    ("birth year", "own"): _with(BIRTH, "year|yr|jahr|annee|ano|anno|jaar") + "|yob|byear",
    ("birth month", "own"): _with(BIRTH, "month|monat|mois|mes|mese|maand"),
    ("birth day", "own"): f"(?:{BIRTH}) (?:{DAY})|(?:{DAY}) (?:of|de|di) (?:{BIRTH})",
    ("birthplace", "own"): _with(BIRTH, "place|country|state|region|town|city|ort|lieu|lugar|luogo|plaats"),
    ("birth date", "own", "birth_date"): f"""{_with(BIRTH, DATE)}
        d ?o ?b|birthday|geburtstag|born|ddn|дата рождения|出生日期|生年月日""",
    ("death date", "own"): _with("death|deces|sterbe|defuncion|morte", DATE + "|year") + "|dod|died",
    ("first name", "own", "first_name"): f"""{_with("first|given|fore|christian|f", NAME)}
        ^first$|given|vornamen?|prenoms?|voorna(?:am|men)|fornavn|fornamn|imie
        primer nombre|primeiro nome|имя""",
    ("surname", "family", "surname"): f"""{_with("last|family|sur|l", NAME)}
        ^last$|nachname|familienname|nom de famille|apellidos?|sobrenome|apelido|cognome|achternaam
        efternamn|e[ft]ternavn|nazwisko|фамилия|姓""",
    ("sex", "own", "sex"): """sex|gender|geschlecht|sexe|sexo|sesso|geslacht|kjonn|kon|plec|genero
        пол|性别|性別""",
    ("email", "context", "email"): "e ?mail|mail$|courriel|correo",
    ("phone", "context", "phone"): """(?:tele|cell)?phone|tel|mobile|cell|telefoo?n[oe]?|telefonnummer|handy
        телефон""",
    ("postcode", "context", "postcode"): """post(?:al)? ?code|p ?code|pcd|zip ?(?:code|5)?|plz|postleitzahl
        cod(?:e|igo) postal|cp|cap|cep|postnummer|postnr|eircode|pin ?code|kod pocztowy""",
    ("identifier", "own", "identifier"): """nhs|chi|ssn|nino?|bsn|cpr|cpf|dni|nif|nir|curp|mrn|tfn|vat|abn
        isbn|doi|passport|medicare|personnummer|codice fiscale|social security|national insurance
        (?:national|health|hospital|insurance|tax|licen[cs]e|citizen) ?(?:id|no|num|number)
        [a-z]*versicherungsnummer""",
    ("latitude", "context", "location"): "latitude|lat|latitud|breite|northing",
    ("longitude", "context", "location"): "longitude|lon|long$|lng|longitud|lange|easting",
    ("house number", "context"): _with("street|house|haus|huis", "number|no|num|nummer|nr"),
    ("town", "context"): """town|city|suburb|locality|village|ort|wohnort|stadt|ville|commune|ciudad|cidade
        citta|woonplaats""",
    ("region", "context"): "state|region|county|province|bundesland|departement|provincia",
    ("district", "context"): "district|ward|constituency|area|bezirk|municipality",
    ("address", "context", "address"): """address(?: ?(?:line ?)?1)?|addr1?|street|residence|adresse|anschrift
        strasse|rue|direccion|domicilio|calle|endereco|morada|indirizzo|adres|adress|straat
        адрес|地址|住所""",
    ("organisation", "own", "organisation"): """company|firm|business|organi[sz]ation|org|supplier|vendor
        firma|firmenname|unternehmen|entreprise|societe|raison sociale|empresa|razon social
        ragione sociale|bedrijf""",
    ("employer", "context", "organisation"): "employer|arbeitgeber|employeur",
    ("origin", "family"): "race|ethnicity|ethnic|nationality|citizenship",
    ("suffix", "own"): "suffix",
    ("circumstance", "context"): """party|occupation|job|office|role|marital|education|employment
        household|(?:hh|family) ?id""",
    ("full name", "own", "full_name"): f"""{_with("full|patient|person|customer|client|candidate", NAME)}
        nom complet|nombre completo|nome completo|фио|姓名|氏名""",
    # A whole name, unless the table has another part of it.
    ("name", "own"): f"^(?:{NAME}|nom|nombres?|nome|naam|navn|namn)$",
}
PARTIES = {
    "family": "mother|father|spouse|wife|husband|partner|parent|guardian|kin|nok|informant|emergency contact"
    "|mutter|vater|mere|pere",
    "context": "gp|doctor|practice|work|previous|prev|former|old",
}
"""Whose a column may be, if not the unit's own, by the role that this gives it."""


@cache
def meaning_of(header: str) -> Meaning | None:
    words = " ".join(header_words(header))
    for named, lines in HEADERS.items():
        meaning, pattern = Meaning(*named), "|".join(map(str.strip, lines.splitlines()))
        if found := re.search(rf"\b(?:{pattern})\b", words):
            rest = words[: found.start()] + words[found.end() :]
            for role, parties in PARTIES.items():
                if whose := re.search(rf"\b({parties})s?\b", rest):
                    return Meaning(f"{whose[1]} {meaning.name}", role, meaning.kind)
            return meaning
    for role, parties in PARTIES.items():
        if whose := re.fullmatch(rf"(?:(?:{NAME}|next) of )*({parties})s?(?: (?:{NAME}))?", words):
            return Meaning(f"{whose[1]} name", role)
    return None


def header_words(header: str) -> list[str]:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", header)
    return re.findall(r"[^\W_]+", clean_name(pl.Series([parted]))[0] or "")
