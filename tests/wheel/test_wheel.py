"""The wheel of the last commit, installed in a clean environment outside the checkout."""

import re
import subprocess
import sys
import venv

import pytest

from tests.sdk.tools import LIBRARIES, attempt, run
from tools.binding.sdk import ROOT


@pytest.fixture(scope="module")
def toprope(tmp_path_factory):
    """The installed command."""
    folder = tmp_path_factory.mktemp("clean")
    venv.create(folder, with_pip=True)
    pip = [folder / "bin/python", "-m", "pip", "install", f"git+{ROOT.as_uri()}"]
    subprocess.run(pip, cwd=folder, check=True)
    return folder / "bin/toprope"


def test_it_needs_only_the_c_library_from_the_system(toprope):
    loaded = run(toprope, "run", "sh", "-c", 'ldd "$ASCEND_HOME_PATH/bin/toprope"')
    paths = dict(re.findall(r"(\S+) => (\S+)", loaded))
    outside = {name for name, path in paths.items() if not path.startswith(str(toprope.parents[1]))}
    assert outside == {"libc.so.6", "libm.so.6"}


@pytest.mark.parametrize("folder", [".", "runtime"])
def test_the_demo_builds_and_runs(toprope, tmp_path, folder):
    sdk = f'"$ASCEND_HOME_PATH/{folder}"'
    libraries = " ".join(f"-l{name}" for name in LIBRARIES)
    build = f'gcc -O2 "$0" -I{sdk}/include -L{sdk}/lib64 {libraries} -lm -o demo'
    run(toprope, "run", "sh", "-c", build, ROOT / "examples/demo.c", cwd=tmp_path)
    assert "cumsum" in run(toprope, "run", "./demo", cwd=tmp_path)


def test_the_command_passes_on_arguments_and_the_exit_code(toprope):
    assert attempt(toprope, "run", sys.executable, "-c", "exit(7)").returncode == 7
    assert "[11, 12]" in run(toprope, "call", "aclnnAdd", "[1,2]", "[10]")
