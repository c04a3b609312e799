"""Rounding never changes what a number says."""

import pytest

from slopewise.document.inline import Number
from slopewise.document.numbers import rounded, with_limits


@pytest.mark.parametrize(
    ("numbers", "style", "shown"),
    [
        ((1.3757, 1.218, 1.534), "estimate", ["1.38", "1.22", "1.53"]),
        ((1.3757, 1.3741, 1.3773), "estimate", ["1.376", "1.374", "1.377"]),
        ((-0.14, -0.279, -0.0012), "fixed", ["-0.14", "-0.279", "-0.001"]),
        ((1.5, 1.002, 2.246), "ratio", ["1.50", "1.002", "2.246"]),
    ],
)
def test_limits_stay_apart_and_on_their_side_of_no_effect(numbers, style, shown):
    assert list(map(rounded, with_limits(*numbers, style))) == shown


def test_a_p_value_stays_on_its_side_of_five_percent():
    assert [rounded(Number(p, "p")) for p in (0.0497, 0.0504, 0.0004)] == [
        ".0497",
        ".050",
        "< .001",
    ]
