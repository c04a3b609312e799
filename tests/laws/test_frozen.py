"""`frozen` classes behave as the standard library's frozen dataclasses do."""

import math
import pickle
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

import pytest

from slopewise.core.frozen import frozen


@frozen
class Point:
    x: float
    y: float = 0


def samples(decorate):
    @decorate()
    class Empty: ...

    @decorate()
    class One:
        x: object

    @decorate()
    class Twin(One): ...

    @decorate(kw_only=True)
    class Two(One):
        y: object = field(default=2, repr=False)

    @decorate(eq=False)
    class Unique:
        x: object

    ones = [kind(x) for kind in (One, Twin, Two, Unique) for x in (1, 1.0, 2, "a")]
    return [Empty(), Empty(), *ones, Two(1, y=3), replace(Two(2), x=1), (1,), None]


OURS, STANDARD = samples(frozen), samples(partial(dataclass, frozen=True))


def test_the_same_things_are_equal_and_hash_alike():
    def equalities(values):
        return [(a == b, a != b, b in {a}) for a, b in product(values, repeat=2)]

    assert equalities(OURS) == equalities(STANDARD)


def test_they_show_the_same_fields():
    assert [repr(each) for each in OURS] == [repr(each).rpartition(">.")[2] for each in STANDARD]


def test_a_value_equals_its_copy():
    assert pickle.loads(pickle.dumps(Point(1, 2))) in {Point(1, 2)}
    assert replace(Point(math.nan)) == Point(math.nan)


def test_a_value_that_holds_a_list_has_no_hash():
    with pytest.raises(TypeError, match="unhashable"):
        hash(Point([1]))
