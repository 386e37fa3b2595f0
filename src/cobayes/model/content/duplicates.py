"""Near-duplicates, found by sketches: short rows of hashes that agree as often as items are alike.

The sketch of an item without content is all zeros, and matches nothing.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from cobayes.compute import Ints, kernel

ENTRIES = 32  # uint16, in a sketch

_MOST_COPIES = 30
_ALIKE = 12  # entries that near-duplicates share, at the least
_MIX = np.uint32(0x9E3779B1) ** np.arange(1, 1 + ENTRIES // 2, dtype=np.uint32)


def most_copies(n_items: int) -> int:
    """What more items than this have in common is a pattern, and worth learning."""
    return max(2, min(_MOST_COPIES, n_items // 20))


def fingerprints(sketches: Ints) -> Ints:
    """[item] one hash of the whole sketch."""
    return np.asarray(sketches.view(np.uint32) @ _MIX)


def groups_of(blocks: Sequence[Ints]) -> Ints:
    """[item] the first of the items that it nearly repeats, by the sketches of any block."""
    first = np.arange(len(blocks[0]))
    size = np.ones_like(first)
    for sketches in blocks:
        for way, (rows, matches) in enumerate(_matches(sketches, sketches)):
            _join(rows, matches, first, size, way == 0, most_copies(len(first)))
    while not np.array_equal(first, first[first]):
        first = first[first]
    return first


def originals(sketches: Ints, known: Ints) -> Ints:
    """[item] a row of the sketches `known` that it nearly repeats, or -1."""
    found = np.full(len(sketches), -1)
    for rows, matches in reversed(list(_matches(sketches, known))):
        found[rows] = matches
    return found


def _matches(sketches: Ints, known: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Rows of both that are alike: the equal ones, then those that share a pair of entries."""
    ours, theirs = ([fingerprints(s), *s.view(np.uint32).T] for s in (sketches, known))
    slots = np.empty(1 << (4 * len(sketches)).bit_length(), np.int64)
    for keys, known_keys in zip(ours, theirs, strict=True):
        matches = np.empty(len(sketches), np.int64)
        _match(keys.copy(), known_keys.copy(), sketches, known, slots, matches)
        rows = np.flatnonzero(matches >= 0)
        yield rows, matches[rows]


@kernel
def _match(keys: Ints, theirs: Ints, sketches: Ints, known: Ints, slots: Ints, found: Ints) -> None:
    """For each of `keys`, the first row of `theirs` that has it, if their sketches are alike."""
    mask = len(slots) - 1
    for at in range(len(slots)):
        slots[at] = -1
    for j in range(len(keys)):
        at = (keys[j] ^ keys[j] >> 15) & mask
        while slots[at] >= 0 and keys[slots[at]] != keys[j]:
            at = (at + 1) & mask
        found[j] = -1
        if slots[at] < 0:
            slots[at] = j
    for row in range(len(theirs)):
        at = (theirs[row] ^ theirs[row] >> 15) & mask
        while slots[at] >= 0 and keys[slots[at]] != theirs[row]:
            at = (at + 1) & mask
        if slots[at] >= 0 and found[slots[at]] < 0 and theirs[row]:
            found[slots[at]] = row
    for j in range(len(keys) - 1, -1, -1):  # backwards, as the first with a key holds its match
        at = (keys[j] ^ keys[j] >> 15) & mask
        while keys[slots[at]] != keys[j]:
            at = (at + 1) & mask
        row, shared = found[slots[at]], 0
        for entry in range(ENTRIES * (row >= 0)):
            shared += sketches[j, entry] == known[row, entry]
        found[j] = row if shared >= _ALIKE else -1


@kernel
def _join(rows: Ints, others: Ints, first: Ints, size: Ints, equal: bool, most: int) -> None:
    """Union-find, in which only items that differ count toward a group's size."""
    for n in range(len(rows)):
        one, other = rows[n], others[n]
        while first[one] != one:
            one = first[one]
        while first[other] != other:
            other = first[other]
        joint = max(size[one], size[other]) if equal else size[one] + size[other]
        if one != other and joint <= most:
            first[max(one, other)] = min(one, other)
            size[min(one, other)] = joint
