"""The statistical tests. All are one-sided: a larger statistic speaks for the hypothesis."""

import bisect
import math
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

# A perfect fit has an infinite t, which no result may hold.
_LARGEST_T = 1e9


@dataclass(frozen=True)
class Significance:
    statistic: float
    threshold: float
    """The smallest statistic that is significant at the chosen level."""
    p_value: float

    def in_words(self, alpha: float) -> str:
        p = f"= {self.p_value:.2g}" if self.p_value >= 1e-12 else "< 1e-12"
        return f"one-sided p {p} against {alpha:g}"


def mann_kendall(values: Sequence[float], alpha: float) -> Significance:
    """For a rise, by the normal approximation, corrected for ties and for continuity."""
    n = len(values)
    s = sum((later > earlier) - (later < earlier) for earlier, later in combinations(values, 2))
    variance = (n * (n - 1) * (2 * n + 5) - sum(t * (t - 1) * (2 * t + 5) for t in Counter(values).values())) / 18
    z = (s - math.copysign(1, s)) / math.sqrt(variance) if s else 0.0
    return Significance(z, -statistics.NormalDist().inv_cdf(alpha), math.erfc(z / math.sqrt(2)) / 2)


def theil_sen(xs: Sequence[float], ys: Sequence[float]) -> float:
    """The median slope between pairs of points. The xs all differ."""
    return statistics.median((y2 - y1) / (x2 - x1) for (x1, y1), (x2, y2) in combinations(zip(xs, ys, strict=True), 2))


def paired_t(differences: Sequence[float], alpha: float) -> Significance:
    """For a mean above 0."""
    n = len(differences)
    return _student(statistics.fmean(differences), statistics.stdev(differences) / math.sqrt(n), n - 1, alpha)


def pearson(xs: Sequence[float], ys: Sequence[float]) -> float | None:
    """None when either side never varies."""
    if len(set(xs)) < 2 or len(set(ys)) < 2:
        return None
    return max(-1.0, min(1.0, statistics.correlation(xs, ys)))


def correlation_t(r: float, n: int, alpha: float) -> Significance:
    """For a correlation above 0."""
    return _student(r, math.sqrt((1 - r * r) / (n - 2)), n - 2, alpha)


def fisher(both: int, first: int, second: int, total: int, alpha: float) -> Significance:
    """Fisher's exact test for an overlap larger than chance. The statistic is the overlap itself."""
    counts = range(min(first, second) + 2)
    enough = bisect.bisect_left(counts, True, key=lambda count: _overlap_tail(count, first, second, total) <= alpha)
    return Significance(both, enough, _overlap_tail(both, first, second, total))


def _student(estimate: float, error: float, freedom: int, alpha: float) -> Significance:
    t = estimate / max(error, abs(estimate) / _LARGEST_T) if estimate else 0.0
    low, high = 0.0, _LARGEST_T
    for _ in range(80):
        middle = (low + high) / 2
        low, high = (middle, high) if _t_tail(middle, freedom) > alpha else (low, middle)
    return Significance(t, high, _t_tail(t, freedom))


def _t_tail(t: float, freedom: int) -> float:
    half = _incomplete_beta(freedom / 2, 0.5, freedom / (freedom + t * t)) / 2
    return half if t >= 0 else 1 - half


def _incomplete_beta(a: float, b: float, x: float) -> float:
    """The regularised function, by its hypergeometric series, whose terms are all positive."""
    if x <= 0:
        return 0.0
    if x > (a + 1) / (a + b + 2) + 1e-9:  # The series is quick only on this side.
        return 1 - _incomplete_beta(b, a, 1 - x)
    total, term, n = 1.0, 1.0, 0
    while term > total * 1e-17:
        term *= (a + b + n) / (a + 1 + n) * x
        total, n = total + term, n + 1
    front = a * math.log(x) + b * math.log1p(-x) + math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b)
    return math.exp(front) * total / a


def _overlap_tail(count: int, first: int, second: int, total: int) -> float:
    """The chance of an overlap of at least `count`."""
    if count <= max(0, first + second - total):
        return 1.0
    if count > min(first, second):
        return 0.0
    if count * total < first * second:  # Sum away from the peak, where terms shrink.
        return 1 - _overlap_tail(first - count + 1, first, total - second, total)
    start = _log_choose(second, count) + _log_choose(total - second, first - count) - _log_choose(total, first)
    tail, term = 1.0, 1.0
    while term > tail * 1e-17:
        term *= (first - count) * (second - count) / ((count + 1) * (total - first - second + count + 1))
        tail, count = tail + term, count + 1
    return min(1.0, math.exp(start) * tail)


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
