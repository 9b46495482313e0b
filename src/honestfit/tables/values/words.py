"""What a single cell of text looks like. Enough to find a table's edges, not to read it."""

import re

# These mean a gap in a column of numbers or dates. In a column of text they are labels.
MARKERS = frozenset(
    [
        *("na", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "<na>", "null", "none", "missing"),
        *("?", ".", "..", "...", "-", "--", "---", "–", "—", "\\n"),
        *("#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
    ]
)
PADDING = " \t\r\n\0\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"
DATE_ORDERS = ("dmy", "mdy", "ymd")
DATE_FORMS = (*DATE_ORDERS, "two years")  # the last is a season such as 2010-11
GROUPING = {".": ",", ",": "."}  # the mark between thousands, by decimal mark
FEW_WORDS = 200
MONTHS = [
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
]
# Such as "Total", "East Total" and "Subtotal: East", in lower or upper case.
_TOTAL = (
    r"(?:sub-?)?tota(?:l|ls|le|al)|sous-total|sum|summe|zwischensumme|(?:gesamt)?ergebnis|gesamt"
    r"|insgesamt|average|mean|all"
)
TOTAL_LABEL = rf"(?i)^(?:{_TOTAL})(?:$|[\s:(].{{0,80}}$)|^.{{1,80}}[\s(](?:{_TOTAL})[:)]?$"

_MONTH = "(?:" + "|".join(month[:3] for month in MONTHS) + ")[a-z]*"
_VALUE = re.compile(
    r"[-+−($€£¥₹ ]*[.,]?\d[\d.,:/'’\s-]*(?:e[-+]?\d+|t[\d:.+z-]+|[ap]m)?[\s%$€£¥₹)]*"
    rf"|[-+]?inf(?:inity)?|(?:\d+[-/ .]+)?{_MONTH}[-/ .,]+\d[\d:/, -]*",
    re.IGNORECASE,
)


# Dates that start with a letter have a separator, except periods such as Q12010 and Jan20.
_MAYBE_PERIOD = rf"(?i:(?:{_MONTH}|fy|[qthsm]|[ck]?w[ek]*)[0-9_][0-9_q]|p[0-9d]*t[0-9])"
_PLAIN_WORD = re.compile(
    r"[A-Za-z](?:[A-Za-z _-]{0,99}[A-Za-z])?"
    rf"|(?!{_MAYBE_PERIOD})[A-Za-z]{{1,50}}[0-9_][A-Za-z0-9_]{{0,50}}"
)
_NOT_PLAIN = {*MARKERS, "inf", "infinity"}


def is_plain_word(cell: object) -> bool:
    """Say whether the cell is a gap, or surely a label that needs no tidying."""
    if not isinstance(cell, str):
        return cell is None
    plain = _PLAIN_WORD.fullmatch(cell) is not None and cell.lower() not in _NOT_PLAIN
    return plain and not re.search(TOTAL_LABEL, cell)


def is_value(cell: str) -> bool:
    """Say whether the cell looks like a number, a date or a time."""
    return len(cell) < 64 and _VALUE.fullmatch(cell.strip('="')) is not None


def is_word(cell: str) -> bool:
    return bool(cell) and cell.lower() not in MARKERS and not is_value(cell)
