"""Deciding whether labels that differ only in case are one level, as Male and male are."""

import re
from collections.abc import Mapping, Sequence

from honestfit.tables.values.levels import caseless

_ALLELES = re.compile(r"(?:([a-z])\1+)+")  # such as aa or aabb
_RARE_SHARE = 0.05  # of the usual spelling's count, up to which other spellings are slips


def stray_spellings(counts: Mapping[str, int]) -> tuple[dict[str, str], list[list[str]]]:
    """Return the usual spelling of each stray one, and the groups of spellings that stay apart.

    `counts` holds the rows with each label. Spellings are merged if they are of an ordinary word,
    or if all but one are rare. In a column of genotypes none are.
    """
    by_key: dict[str, list[str]] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        by_key.setdefault(caseless(label), []).append(label)
    groups = {key: group for key, group in by_key.items() if len(group) > 1}
    if any(_is_genotype(key, group) for key, group in groups.items()):
        return {}, list(groups.values())
    merges: dict[str, str] = {}
    apart = []
    for key, (usual, *others) in groups.items():
        rare = sum(counts[label] for label in others) <= _RARE_SHARE * counts[usual]
        if rare or _is_word(key, [usual, *others]):
            merges.update(dict.fromkeys(others, usual))
        else:
            apart.append([usual, *others])
    return merges, apart


def _is_genotype(key: str, group: Sequence[str]) -> bool:
    """Say whether these spellings of `key` look like AA, Aa and aa."""
    mixed = any(not label.isupper() and not label.islower() for label in group)
    return mixed and _ALLELES.fullmatch(key) is not None


def _is_word(key: str, group: Sequence[str]) -> bool:
    """Say whether `key` is a word. Words come in lower, upper or title case, unlike codes."""
    unusual = [
        label
        for label in group
        if label not in (label.lower(), label.upper(), label.title(), label.capitalize())
    ]
    return (sum(map(str.isalpha, key)) >= 3 or key in ("no", "ok")) and len(unusual) <= 1
