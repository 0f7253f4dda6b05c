"""Some of the benchmark's cases. The held-out half stays out of the tests, so that nothing is tuned to it."""

import pytest

from benchmarks.real_data import cases_of, errors_of


@pytest.mark.parametrize("case", cases_of("tuning")[::4], ids=lambda case: case["table"])
def test_verdict_and_remedy_are_right(case):
    assert errors_of(case) == ([], [])
