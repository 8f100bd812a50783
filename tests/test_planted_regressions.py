"""Among 100 answers with metres of noise, each kind of regression is caught, and nothing else is."""

import random

import pytest

from kaleidr_nb import compare

from .regressions import REGRESSIONS, TOLERANCE_M, run


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_all_are_caught_with_no_false_alarm(seed):
    planted = dict(zip(random.Random(seed).sample(range(100), len(REGRESSIONS)), REGRESSIONS, strict=True))
    comparison = compare(run(100, seed), run(100, seed + 100, planted), tolerance_m=TOLERANCE_M)
    found = {
        pair.question: {f"{change.kind} {change.part}" for change in pair.changes}
        for pair in comparison.pairs
        if not pair.same
    }
    assert found == {f"Question {number}": {REGRESSIONS[name][1]} for number, name in planted.items()}


def test_the_noise_is_enough_to_raise_an_alarm_without_the_tolerance():
    assert [pair.same for pair in compare(run(10, 1), run(10, 2)).pairs] == [False] * 10
