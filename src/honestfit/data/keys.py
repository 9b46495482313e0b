"""64-bit hashes of groups and rows, equal on every machine, and bounded counts of them."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from honestfit.arrays import Floats, Ints, Keys
from honestfit.tables.columns import Labels

# Past this many distinct keys, each is placed by its hash instead of from a list.
MAX_LISTED_KEYS = 250_000
_TILE_ENTRIES = 30_000  # stays in cache


def scramble(values: Keys | Ints, seed: int = 0) -> Keys:
    """Hash integers with the splitmix64 finaliser, so that neighbours give unrelated outputs."""
    mixed = values.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def uniform(values: Keys | Ints, seed: int) -> Floats:
    """Return a number in [0, 1) for each value, which depends only on the value and the seed."""
    return (scramble(values, seed) >> np.uint64(11)) * 2.0**-53


def label_keys(labels: Labels) -> Keys:
    """Return a hash of each row's label. A gap has key 0."""
    digests = b"".join(blake2b(name.encode(), digest_size=8).digest() for name in labels.names)
    return np.frombuffer(digests + bytes(8), dtype="<u8")[labels.codes]


def row_keys(numbers: Floats, labels: Keys | Ints) -> Keys:
    """Return a hash of each row of two (columns, rows) arrays. Equal rows get equal keys."""
    width, rows = len(numbers) + len(labels), numbers.shape[1]
    factors = (scramble(np.arange(width)) | np.uint64(1))[:, None]
    sums = np.empty(rows, dtype=np.uint64)
    tile_rows = max(64, _TILE_ENTRIES // max(width, 1))
    for start in range(0, rows, tile_rows):
        tile = slice(start, start + tile_rows)
        bits = np.empty((width, len(sums[tile])), dtype=np.uint64)
        np.add(numbers[:, tile], 0.0, out=bits[: len(numbers)].view(np.float64))  # -0.0 becomes 0.0
        bits[len(numbers) :] = labels[:, tile]
        # Round numbers differ only in their high bits, which a product would push out.
        bits ^= bits >> np.uint64(29)
        bits *= factors
        bits ^= bits >> np.uint64(32)
        bits.sum(axis=0, out=sums[tile])
    return scramble(sums)


@dataclass(frozen=True, eq=False)
class KeyCounts:
    """Sorted distinct keys, with the number of rows and the first row of each."""

    keys: Keys
    counts: Ints
    first: Ints

    @classmethod
    def of(cls, keys: Keys, rows: Ints) -> "KeyCounts | None":
        return cls._collect(keys, np.ones(len(keys), dtype=np.int64), rows)

    @classmethod
    def merge(cls, earlier: "KeyCounts | None", later: "KeyCounts | None") -> "KeyCounts | None":
        """Combine the counts of two batches. None stands for too many keys to list."""
        if earlier is None or later is None:
            return None
        return cls._collect(
            np.concatenate([earlier.keys, later.keys]),
            np.concatenate([earlier.counts, later.counts]),
            np.concatenate([earlier.first, later.first]),
        )

    @classmethod
    def _collect(cls, keys: Keys, counts: Ints, rows: Ints) -> "KeyCounts | None":
        distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        if len(distinct) > MAX_LISTED_KEYS:
            return None
        return cls(distinct, np.bincount(inverse, counts).astype(np.int64), rows[first])

    def position(self, keys: Keys) -> Ints:
        """Return where each key is listed. One that is not listed gets a neighbour's position."""
        return np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
