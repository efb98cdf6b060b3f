"""What the generator says of a faulty row."""

import pytest

from tools.generate.table import read_table

ROW = """[aclnnTwice]
doc = out = 2 * self.
args = in FLOATS self, out FLOATS out
plan = tr_plan_map(p, TR_FN_add, out, TR_INPUTS(self, self))
"""


def read(folder, text):
    (folder / "family.ini").write_text(text)
    return read_table(folder)


def test_an_element_wise_row_needs_three_keys(tmp_path):
    (op,) = read(tmp_path, ROW)
    assert (op.sample, op.headers) == ("broadcast", ["aclnnop/aclnn_twice.h"])


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("doc =", "inplace = yes\ndoc =", "there is no key inplace"),
        ("doc =", "; doc =", "'doc' is missing"),
        ("in FLOATS", "in FLOAT", "'FLOAT' is missing or unknown"),
        ("self, out FLOATS", "self out FLOATS", "cannot read the parameter"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, right, wrong, cause):
    with pytest.raises(SystemExit, match=rf"family.ini: \[aclnnTwice\]: {cause}"):
        read(tmp_path, ROW.replace(right, wrong, 1))
