"""Each public header stands alone, in the oldest and newest dialects that clients use."""

import pytest

from tests.sdk.tools import run
from tools.binding.sdk import SDK

INCLUDE = SDK / "include"
STRICT = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
C = ["gcc", "-xc", "-Wstrict-prototypes", "-Wundef", *STRICT]
CXX = ["g++", "-xc++", "-Wundef", *STRICT]
HEADERS = sorted(path.relative_to(INCLUDE) for path in INCLUDE.rglob("*.h"))
C_HEADERS = [header for header in HEADERS if header.parts[0] != "ge"]


def source(path, headers):
    """Includes the headers twice, which tries their guards."""
    lines = "".join(f"#include <{header}>\n" for header in headers)
    path.write_text(f"{lines}{lines}int main(void) {{ return 0; }}\n")
    return path


@pytest.mark.parametrize(
    ("compiler", "headers"),
    [([*C, "-std=c99"], C_HEADERS), ([*CXX, "-std=c++17"], HEADERS)],
    ids=["c", "c++"],
)
def test_each_header_compiles_alone(tmp_path, compiler, headers):
    assert {"acl", "aclnn", "aclnnop"} <= {header.parts[0] for header in headers}
    sources = [source(tmp_path / str(i), [header]) for i, header in enumerate(headers)]
    run(*compiler, "-I", INCLUDE, *sources)


@pytest.mark.parametrize(
    ("compiler", "headers"),
    [
        ([*C, "-std=c2x"], C_HEADERS),
        ([*CXX, "-std=c++11"], C_HEADERS),
        ([*CXX, "-std=c++20"], HEADERS),
    ],
    ids=["c2x", "c++11", "c++20"],
)
def test_all_headers_compile_together(tmp_path, compiler, headers):
    run(*compiler, "-I", INCLUDE, source(tmp_path / "all", headers))
