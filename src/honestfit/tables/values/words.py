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

ANY_MONTH = "(?:" + "|".join(month[:3] for month in MONTHS) + ")[a-z]*"
_VALUE = re.compile(
    r"[-+−($€£¥₹ ]*[.,]?\d[\d.,:/'’\s-]*(?:e[-+]?\d+|t[\d:.+z-]+|[ap]m)?[\s%$€£¥₹)]*"
    rf"|[-+]?inf(?:inity)?|(?:\d+[-/ .]+)?{ANY_MONTH}[-/ .,]+\d[\d:/, -]*",
    re.IGNORECASE,
)


def is_value(cell: str) -> bool:
    """Say whether the cell looks like a number, a date or a time."""
    return len(cell) < 64 and _VALUE.fullmatch(cell.strip('="')) is not None


def is_word(cell: str) -> bool:
    """Say whether the cell is text: not blank, a marker of a gap, a number or a date."""
    return bool(cell) and cell.lower() not in MARKERS and not is_value(cell)
