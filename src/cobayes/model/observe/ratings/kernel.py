"""The sweep over ratings: each item's value by its votes, and what they show of the assessors."""

from typing import NamedTuple

from cobayes.compute import Floats, Ints, kernel

_ROUNDS, _STILL = 12, 0.02  # of weighing one item's votes, and the move that ends them
_GROSS = 6.0**2  # a vote that is six times its assessor's noise away
_MOST = 3.0**2  # that one vote adds to its assessor's noise, lest a typo pass for a habit


class Heard(NamedTuple):
    """The marks of a sweep."""

    evidence: Floats  # [item, 5] as in `Evidence`
    weight: Floats  # [vote] its voice, less if it is an outlier or unsure


class Evidence(NamedTuple):
    """Each [item], standardised."""

    shift: Floats  # the crowd's likelihood of the value: its mean times its precision
    precision: Floats
    plain: Floats  # the crowd's mean vote, without outliers
    anchor: Floats  # the mean of the trusted votes
    anchors: Floats  # their number


class Sums(NamedTuple):
    # [criterion, assessor, 9] the votes that another vote checks; those weighted:
    # 1, t, t², y, y·t, y², and how far the prior drew b·t; all votes
    own: Floats
    rest: Floats  # [criterion, assessor, 6] the same six, t being the others' verdict
    items: Floats  # [criterion, 3] 1, t, t²
    change: Floats


@kernel
def rate(
    starts: Ints, assessors: Ints, labels: Ints, criterion: Ints, voice: Floats,
    sure: Floats, tail: float, places: Floats, centre: Floats, spread: Floats,
    mean: Floats, var: Floats, leniency: Floats, slope: Floats, noise: Floats,
    evidence: Floats, weight: Floats, own: Floats, rest: Floats, items: Floats, change: Floats,
    to_sure: Floats,
) -> None:  # fmt: skip
    """Write `evidence` and `weight`, and add to the next four. A voice of 0 is a trusted one.

    `sure` [vote] multiplies its precision, and `to_sure` [2, vote] gets the slope and information
    on the logarithm of that. Both may be empty.
    """
    is_soft = len(sure) > 0
    for j in range(len(starts) - 1):
        c = criterion[j]
        middle, unit, p0 = centre[c], 1 / spread[c], 1 / var[c]
        t = shift = precision = plain = heard = anchor = anchors = 0.0
        for step in range(_ROUNDS):
            shift = precision = plain = heard = anchor = anchors = 0.0
            for v in range(starts[j], starts[j + 1]):
                m, y = assessors[v], (places[labels[v]] - middle) * unit
                b, said, sharp = slope[c, m], y - leniency[c, m], 1 / noise[c, m]
                firm, gap = sure[v] if is_soft else 1.0, said - b * t
                far = gap * gap * sharp * firm if step else 1.0
                weight[v] = w = voice[v] * firm * (tail + 1) / (tail + far)
                shift += w * b * said * sharp
                precision += w * b * b * sharp
                plain += w * y
                heard += w
                anchor += y * (voice[v] == 0)
                anchors += voice[v] == 0
            last, t = t, (shift + p0 * mean[c]) / (precision + p0)
            if step and abs(t - last) < _STILL:
                break
        change[0] += abs(t - (evidence[j, 0] + p0 * mean[c]) / (evidence[j, 1] + p0))
        evidence[j, 0], evidence[j, 1] = shift, precision
        evidence[j, 2] = plain / heard if heard else mean[c]
        evidence[j, 3], evidence[j, 4] = anchor / max(anchors, 1.0), anchors
        if starts[j] == starts[j + 1]:
            continue

        doubt, pinned = 1 / (precision + p0), anchors > 0
        items[c, 0] += 1
        items[c, 1] += t
        items[c, 2] += t * t + doubt
        drawn = 0.0 if pinned else shift / (precision + 1e-12) - t
        if pinned:
            t, doubt = anchor / anchors, 0.0
        for v in range(starts[j], starts[j + 1]):
            m, y = assessors[v], (places[labels[v]] - middle) * unit
            b, said, sharp = slope[c, m], y - leniency[c, m], 1 / noise[c, m]
            firm, gap = sure[v] if is_soft else 1.0, said - b * t
            far = (gap * gap + b * b * doubt) * sharp * firm + 1e-12
            w, pull = min((tail + 1) / (tail + far), _MOST / far), weight[v] * b * sharp
            own[c, m, 8] += 1
            if pinned or starts[j + 1] - starts[j] > 1:
                own[c, m, 0] += 1
                own[c, m, 7] += w * firm * b * drawn
                _add(own, c, m, 1, w * firm, t, doubt, y)
                others = (shift - pull * said + p0 * mean[c]) / (precision - pull * b + p0)
                # Only gross outliers are left out, or a guesser's lucky votes would count most.
                _add(rest, c, m, 0, 1.0 * (far < _GROSS), t if pinned else others, 0.0, y)
                if is_soft:
                    checked = 1 - pull * b * doubt  # the share of the value that is not its own
                    to_sure[0, v], to_sure[1, v] = (1 - w * far) / 2, checked * checked / 2


@kernel
def _add(
    sums: Floats, c: int, m: int, first: int, w: float, t: float, doubt: float, y: float
) -> None:
    sums[c, m, first] += w
    sums[c, m, first + 1] += w * t
    sums[c, m, first + 2] += w * (t * t + doubt)
    sums[c, m, first + 3] += w * y
    sums[c, m, first + 4] += w * y * t
    sums[c, m, first + 5] += w * y * y
