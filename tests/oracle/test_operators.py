"""Every aclnn row of the table, on drawn calls."""

import pytest

from tests.oracle.harness.draw import draw_calls
from tests.oracle.harness.judge import assert_right, oracle_name, oracles
from tools.binding.sdk import operators

ACLNN_OPERATORS = [name for name, row in operators().items() if row.headers]


@pytest.mark.parametrize("operator", ACLNN_OPERATORS)
def test_agrees_with_numpy(operator, pytestconfig):
    count, seed = (pytestconfig.getoption(name) for name in ("oracle_calls", "oracle_seed"))
    assert_right(draw_calls(operator, count, seed))


def test_every_oracle_has_an_operator():
    assert set(oracles()) <= set(map(oracle_name, ACLNN_OPERATORS))
