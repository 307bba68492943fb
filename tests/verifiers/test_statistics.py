"""The expected figures are SciPy's."""

from math import comb

from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from skeptic_agents.verifiers import statistics

GAPS = [1.2, -0.4, 2.2, 0.9, 1.7, 0.3, -0.1, 1.1]


def test_paired_t():
    test = statistics.paired_t(GAPS, 0.05)
    assert (test.statistic, test.p_value, test.threshold) == approx((2.75246072, 0.0142015028, 1.89457861))


def test_correlation_and_slope():
    r = statistics.pearson(range(8), GAPS)
    assert (r, statistics.correlation_t(-r, 8, 0.05).p_value) == approx((-0.134895427, 0.375061325))
    assert statistics.theil_sen(range(8), GAPS) == approx(-0.14)


def test_mann_kendall_with_ties():
    assert statistics.mann_kendall([1, 3, 2, 3, 5, 4, 7, 7, 9], 0.05).p_value == approx(0.00111831222)


def test_fisher_at_the_size_of_pubmed():
    test = statistics.fisher(12, 9000, 20_000, 40_000_000, 0.05)
    assert (test.p_value, test.threshold) == approx((0.00239424891, 9), rel=1e-5)


@given(st.integers(0, 15), st.integers(0, 15), st.integers(0, 15), st.integers(1, 15))
def test_fisher_agrees_with_counting(both, only_first, only_second, neither):
    first, second, total = both + only_first, both + only_second, both + only_first + only_second + neither
    ways = sum(comb(second, k) * comb(total - second, first - k) for k in range(both, first + 1))
    test = statistics.fisher(both, first, second, total, 0.047)
    assert test.p_value == approx(ways / comb(total, first))
    assert (test.statistic >= test.threshold) == (test.p_value <= 0.047)
