"""Any text as LaTeX that prints it, with no packages."""

import re
import unicodedata

from honestfit.views.text import one_line

_MATHS = {
    letter: unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA").title()
    for letter in "ΓΔΘΛΞΠΣΦΨΩαβγδεζηθικλμνξπρστυφχψω"
}
_MATHS |= {letter: name.lower() for letter, name in _MATHS.items() if letter.islower()}
_MATHS |= {"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty", "∆": "Delta"}
# LaTeX's default font encoding lacks these.
_IN_T1 = {
    '"': "textquotedbl", "«": "guillemotleft", "»": "guillemotright", "„": "quotedblbase",
    "ð": "dh", "Ð": "DH", "þ": "th", "Þ": "TH", "đ": "dj", "Đ": "DJ",
}  # fmt: skip
_OGONEKS = dict(zip("ąęįųĄĘĮŲ", "aeiuAEIU", strict=True))
_SCRIPTS = {"super": "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "sub": "₀₁₂₃₄₅₆₇₈₉₊₋"}
_WORDS = {
    "\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater",
    "|": "bar", "`": "asciigrave",
}  # fmt: skip
_COMMANDS = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    # Bare, these would be read as arguments of the line break before them.
    | {sign: "{" + sign + "}" for sign in "[]*"}
    | {sign: rf"\text{word}{{}}" for sign, word in _WORDS.items()}
    | {sign: rf"$\{name}$" for sign, name in _MATHS.items()}
    | {sign: rf"\UseTextSymbol{{T1}}{{\{name}}}" for sign, name in _IN_T1.items()}
    | {sign: rf"\UseTextAccent{{T1}}{{\k}}{{{base}}}" for sign, base in _OGONEKS.items()}
    | {
        sign: rf"\text{place}script{{{plain}}}"
        for place, signs in _SCRIPTS.items()
        for sign, plain in zip(signs, [*"0123456789+", "$-$"], strict=True)
    }
    | {"−": "$-$"}
)
# A word in Greek is text for a font that has it; one or two letters are a symbol.
_GREEK_WORD = re.compile("([Ά-ώ]{3,})")


def as_latex(text: str) -> str:
    """Escape a text, and spell out the symbols that LaTeX's default fonts lack."""
    pieces = _GREEK_WORD.split(unicodedata.normalize("NFC", one_line(text)))
    pieces[::2] = [piece.translate(_COMMANDS) for piece in pieces[::2]]
    # A hyphen before a number is a minus sign, and two hyphens are not a dash.
    return re.sub(r"-(?=-)", "-{}", re.sub(r"(?<![^ (])-(?=\d)", "$-$", "".join(pieces)))
