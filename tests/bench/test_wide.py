"""The wide benchmark's cases and its check of results. Nothing here is timed or needs PyTorch."""

import math

import numpy as np
import pytest

from bench.wide.draw import SIZES, draw_cases
from bench.wide.equivalents import equivalent_of, lines, names_to_try
from bench.wide.measure import Measure, Output, disagreement
from tools.binding.sdk import operators


@pytest.fixture(scope="module")
def cases():
    return {case.name: case for case in draw_cases(1)}


def test_every_operator_has_every_size_and_width(cases):
    for operator in operators():
        for size in SIZES:
            assert f"{operator}/{size}/dense/f32" in cases
            assert any(f"{operator}/{size}/dense/{half}" in cases for half in ("f16", "bf16"))


@pytest.mark.parametrize("size", SIZES)
def test_a_case_has_its_size_and_layout(cases, size):
    dense, strided = (cases[f"aclnnExp/{size}/{layout}/f32"] for layout in ("dense", "strided"))
    for case in (dense, strided):
        assert SIZES[size] / 4 < math.prod(case.arguments["self"]["shape"]) < SIZES[size] * 2
    assert dense.values()["self"].flags.c_contiguous
    assert not strided.values()["self"].flags.c_contiguous


def test_forms_share_a_line():
    forms = ["Add", "aclnnAdds", "aclnnInplaceAdd", "aclnnForeachAddScalarListV2"]
    assert {equivalent_of(name).name for name in forms} == {"Add"}
    assert equivalent_of("aclnnNoSuchThing") is None


def test_every_line_names_an_operator():
    names = {f"@{name}" for name in operators()}
    names.update(*(names_to_try(name.removeprefix("aclnn")) for name in operators()))
    assert not lines().keys() - names


def measure_of(*arrays):
    return Measure(1.0, [None if array is None else Output.of(array) for array in arrays])


def test_a_wrong_equivalent_is_found(cases):
    case, x = cases["aclnnExp/small/dense/f32"], np.linspace(1, 2, 999, dtype=np.float32)
    assert disagreement(case, measure_of(x), measure_of(x.copy())) is None
    assert "differs" in disagreement(case, measure_of(x), measure_of(x * 1.01))
    assert "elements" in disagreement(case, measure_of(x), measure_of(x[1:]))
    assert "no output" in disagreement(case, measure_of(x), measure_of(None))


def test_random_results_are_compared_as_distributions(cases):
    case = cases["aclnnInplaceNormal/small/dense/f32"]
    first, second = np.random.default_rng(0).normal(size=(2, 999))
    assert disagreement(case, measure_of(first), measure_of(second)) is None
    assert disagreement(case, measure_of(first), measure_of(second + 1))
