"""What column names mean, in English, German, French, Spanish, Italian, Portuguese, Dutch,
Polish and Swedish."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from pastcast.config import DataConfig
from pastcast.errors import UserError, did_you_mean


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


YEAR = _words("year epiyear yr yyyy jahr annee ano anno jaar rok")
QUARTER = _words("quarter qtr quartal trimestre kwartaal kvartal")
MONTH = _words("month mo mm monat mois mes mese maand")
WEEK = _words("week epiweek weekno woche kalenderwoche semaine semana settimana tydzien vecka")
SHORT_WEEK = WEEK | _words("w ww wk cw kw")  # `kW` and `W` may as well head a measurement
DAY_OF_MONTH = _words("day dy dd tag jour dia giorno dag")
DAY_OF_YEAR = _words("doy yday jday julianday dayofyear")
PERIOD = _words("period periode perioden periodo")
HOUR = _words("hour hr hourending hrend stunde heure hora ora uur godzina")
MINUTE = _words("minute minuto minuut")
SECOND = _words("second")
_DATE_PARTS = [YEAR, QUARTER, MONTH, SHORT_WEEK, DAY_OF_MONTH, DAY_OF_YEAR, PERIOD]
_DATE_PARTS += [HOUR, MINUTE, SECOND]
_BESIDE_A_PART = _words("iso epi epidemiologica mmwr calendar current no nr num number")
WEEKDAY = _words("weekday dayofweek dow wday wochentag")
WHOLE_DATE = _words("date datum fecha yyyymmdd")
DATE = _words("datetime timestamp data ds dt zeitstempel zeitpunkt horodatage")
DATE |= WHOLE_DATE | YEAR | QUARTER | MONTH | WEEK | DAY_OF_MONTH | PERIOD
DATE -= _words("yr mo mm dy dd")  # alone, these name a bond's term, rain or wind
TIME = HOUR | _words("time ts unix epoch zeit uhrzeit tijd czas tid")
WHEN = DATE | TIME
STEP = _words("step timestep t schritt")
ROW_NUMBER = _words("index idx id no nr row n")
INSTRUMENT = _words(
    "ticker symbol symbols instrument asset pair uniqueid itemid seriesid series isin "
    "sensorid deviceid entityid stationid meterid symbole simbolo instrumento strumento"
)
# A column of numbers with one of these words may name instruments.
IDENTIFIER = INSTRUMENT | _words(
    "id code name store item station sensor site meter permno stock shop sku product dept "
    "department branch outlet warehouse location customer filiale artikel"
)
# Of an order's times, these are not when it was made.
LATER_TIME = _words(
    "close end ending to until till bis fin hasta fine tot ship shipped shipping delivery "
    "delivered due updated modified birth"
)
_NAMES_A_THING = re.compile(
    "id|uuid|store|shop|item|sku|ean|upc|barcode|invoice|zip|postcode|(?:order|po|invoice|receipt|"
    "transaction|ticket|check|cheque|reference|tracking|batch|customer|account|contract|meter|"
    "serial|phone|product|item|store|user|auftrags|bestell|beleg|rechnungs|kunden|artikel|zahler)"
    "(?:id|no|nr|num|number|nummer|key)"
)
VALUE = _words("y target value wert valeur valor valore waarde")

# What a quote has beside its price.
MARKET = _words(
    "bid ask spread cap marketcap change chg var variation interest vwap trades turnover dividend "
    "dividends split splits volume volumes return returns yield"
)

# For each role, names in order of preference.
ROLES = {
    "close": [
        _words(
            "close closing closelast schluss schlusskurs cloture fermeture cierre chiusura "
            "fechamento fecho slot slotkoers zamkniecie stangning stangningskurs"
        ),
        _words(
            "last settle settlement zuletzt letzter dernier ultimo laatste ostatnio senaste pxlast"
        ),
        _words("price kurs preis prix cours precio prezzo preco koers prijs cena pris"),
    ],
    "adjusted": [
        _words(
            "adjclose adjustedclose closeadj closeadjusted adjustedclosing adjschluss "
            "bereinigterschlusskurs clotureajustee cierreajustado chiusuraaggiustata "
            "fechamentoajustado"
        )
    ],
    "open": [
        _words(
            "open opening eroffnung eroeffnung eroffnungskurs eroffn erster ouverture ouv "
            "apertura abertura otwarcie oppning oppen"
        )
    ],
    "high": [
        _words(
            "high hoch tageshoch hochst hochstkurs haut plushaut maximo maxima massimo max hoog "
            "hoogste najwyzszy hogst hogsta"
        )
    ],
    "low": [
        _words(
            "low tief tagestief tiefst tiefstkurs bas plusbas minimo minima min laag laagste "
            "najnizszy lagst lagsta"
        )
    ],
    "volume": [_words("volume vol volumen volumi wolumen volym stucke tickvol tickvolume")],
}
_KNOWN = (WHEN | STEP | INSTRUMENT | VALUE).union(*chain(*ROLES.values()))
_FILLER = ROLES["close"][2] | _words("de di usd eur gbp usdt")
# `Prev Close`, `Close Time` and `Open Interest` are not prices of the bar.
_OTHER_MEANING = WHEN | _words("prev previous adj adjusted interest int change lag next")


def plain(text: str) -> str:
    """Lower case, with no accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def words_of(name: str) -> list[str]:
    """`open` and `time` for `OpenTime (UTC)`."""
    bare = re.sub(r"(?<=\S)\s*(\((?!\d+\))[^)]*\)|\[[^]]*\])", "", name)
    return re.findall(r"[^\W\d_]+", plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare)))


@lru_cache(maxsize=10_000)
def key_of(name: str) -> str:
    """`close` for `<CLOSE>`, `4. close` and `Close Price ($)`."""
    words = words_of(name)
    return "".join([word for word in words if word not in _FILLER] or words[:1])


def mentions(name: str, vocabulary: frozenset[str]) -> bool:
    return key_of(name) in vocabulary or not vocabulary.isdisjoint(words_of(name))


def is_id(name: str) -> bool:
    """`Order ID`, `invoice_no` or `store`, and not `stock`, `store sales` or `sunspot number`."""
    *others, last = words_of(name.replace("#", " no")) or [""]
    if others and last in {"id", "nr", "nbr", "no", "code", "ref", "reference"}:
        return True
    return _NAMES_A_THING.fullmatch(key_of(name)) is not None


def date_part(name: str) -> frozenset[str] | None:
    """`SHORT_WEEK` for `Week`, `ISO week no` and `Current MMWR Week`."""
    key = "".join(word for word in words_of(name) if word not in _BESIDE_A_PART)
    return next((part for part in _DATE_PARTS if key in part), None)


def count_known(cells: Iterable[str]) -> int:
    """How many read like a column's name."""
    return sum(key_of(cell) in _KNOWN for cell in cells)


def role_columns(names: Sequence[str]) -> dict[str, list[str]]:
    """For each role that some column has, the columns with the best claim to it."""
    keys = {name: key_of(name) for name in names}
    found = {}
    for role, tiers in ROLES.items():
        claims = ([name for name in names if keys[name] in tier] for tier in tiers)
        found[role] = next(filter(None, claims), [])
    # `AAPL.Close` and `c` say too little alone, and enough beside a high and a low.
    hinted = {role: [name for name in names if _hints_at(role, name)] for role in ROLES}
    if all(found[role] or hinted[role] for role in ("high", "low", "close")):
        found = {role: found[role] or hinted[role] for role in ROLES}
    return {role: columns for role, columns in found.items() if columns}


def may_be_no_close(name: str) -> bool:
    """`price` and `last` name a close only among the columns of a market."""
    return key_of(name) in (ROLES["close"][1] | ROLES["close"][2]) - {"settle", "pxlast"}


def _hints_at(role: str, name: str) -> bool:
    words = words_of(name)
    if role == "adjusted":
        return words[-1:] == ["adjusted"]
    is_initial = words == [role[0]]
    return is_initial or (mentions(name, ROLES[role][0]) and _OTHER_MEANING.isdisjoint(words))


def find_column(name: str, columns: Iterable[str], *, setting: str) -> str:
    """The column that a user means by `name`, in any letter case."""
    names = list(columns)
    if name in names:
        return name
    folded = {column.casefold(): column for column in reversed(names)}
    wanted = name.strip().casefold()
    if wanted in folded:
        return folded[wanted]
    if len(claims := role_columns(names).get(wanted, [])) == 1:
        return claims[0]
    hint = did_you_mean(name, names)
    raise UserError(f"{setting} names {name}, which is not a column that it can use. {hint}")


def columns_of(data: DataConfig, setting: str, columns: Iterable[str]) -> list[str]:
    """Those that a setting names, as the file spells them."""
    found = (find_column(name, columns, setting=f"data.{setting}") for name in data.listed(setting))
    return list(dict.fromkeys(found))


def named_by(data: DataConfig, *settings: str) -> set[str]:
    return {name.strip().casefold() for setting in settings for name in data.listed(setting)}


def unique_names(names: Iterable[str]) -> list[str]:
    """Gives each blank or repeated name one of its own."""
    result: dict[str, None] = {}
    for position, given in enumerate(names, start=1):
        name = base = " ".join(given.split()) or f"column {position}"
        copy = 1
        while name in result:
            copy += 1
            name = f"{base} ({copy})"
        result[name] = None
    return list(result)


def is_unnamed(name: str) -> bool:
    return re.fullmatch(r"column \d+|Unnamed: \d+", name) is not None
