"""What the libraries export and depend on, which is all that a client binary sees of them."""

import json
import re
import sys

import pytest

from tests.sdk.tools import LIBRARIES, run
from tools.binding.sdk import BUILD, ROOT, SDK


def path_of(library):
    return SDK / f"lib64/lib{library}.so"


def exported(library):
    lines = run("nm", "--dynamic", "--defined-only", path_of(library)).splitlines()
    return {name for _, kind, name in map(str.split, lines) if kind != "A"}


def dynamic_entries(library, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "--dynamic", path_of(library)))


@pytest.mark.parametrize("library", LIBRARIES)
def test_client_libraries_export_only_unversioned_acl_names(library):
    assert [name for name in exported(library) if not re.fullmatch(r"[aA]cl\w+", name)] == []


def test_engine_exports_only_its_own_names():
    names = exported("toprope")
    assert "tr_prepare@@TOPROPE_PRIVATE" in names
    allowed = r"tr_\w+@@TOPROPE_PRIVATE|toprope_\w+@@TOPROPE_0"
    assert [name for name in names if not re.fullmatch(allowed, name)] == []


@pytest.mark.parametrize("library", [*LIBRARIES, "toprope"])
def test_sonames_are_unversioned_and_paths_relative(library):
    assert dynamic_entries(library, "SONAME") == [f"lib{library}.so"]
    assert dynamic_entries(library, "RUNPATH") == ["$ORIGIN"]


@pytest.mark.parametrize(
    ("library", "dependency"), [("opapi", "nnopbase"), ("acl_op_compiler", "ascendcl")]
)
def test_library_loads_its_dependency(library, dependency):
    assert f"lib{dependency}.so" in dynamic_entries(library, "NEEDED")


@pytest.mark.parametrize("library", ["graph", "ge_runner", "hccl", "acl_tdt_channel"])
def test_the_other_libraries_that_torch_npu_needs_can_be_loaded(library):
    run(sys.executable, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])", path_of(library))


def test_opapi_exports_both_phases_of_each_operator_in_the_schema():
    schema = json.loads((SDK / "share/toprope/schema.json").read_text())
    names = {op["name"] for op in schema if op["headers"]}
    assert "aclnnAdd" in names
    assert names | {f"{name}GetWorkspaceSize" for name in names} <= exported("opapi")


def test_declared_and_exported_functions_are_the_same(tmp_path):
    """Clients probe for names, and a name with no prototype cannot be called safely."""
    headers = [path for path in (SDK / "include").rglob("*.h") if path.parent.name != "ge"]
    (tmp_path / "all.c").write_text("".join(f'#include "{path}"\n' for path in headers))
    run("gcc", "-fsyntax-only", "-I", SDK / "include", "-aux-info", "list", "all.c", cwd=tmp_path)
    prototypes = (tmp_path / "list").read_text()
    declared = set(re.findall(r"extern [^(]*\b((?:[aA]cl|toprope_)\w+) \(", prototypes))
    names = {name.split("@")[0] for lib in [*LIBRARIES, "toprope"] for name in exported(lib)}
    assert declared == {name for name in names if not name.startswith("tr_")}


def test_operator_reference_is_current():
    generated = (BUILD / "generated/operators.md").read_text()
    assert (ROOT / "docs/operators.md").read_text() == generated, "run `make docs`"
