"""An SDK that was installed and then moved, to a path with spaces, serves a client every way."""

import re
import shlex
import shutil

import pytest

from tests.sdk.tools import LIBRARIES, attempt, run
from tools.binding.sdk import BUILD, ROOT

CLIENT = ROOT / "tests/sdk/client"
SQUARES = "1 4 9 on Ascend910B3\n"
CMAKE = shutil.which("cmake")


@pytest.fixture(scope="module")
def sdk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run(CMAKE, "--install", BUILD, "--prefix", folder / "first place")
    return (folder / "first place").rename(folder / "second place")


def sourced(sdk, script, shell="bash", **options):
    """The output of a script that begins by sourcing set_env.sh."""
    return run(shell, "-euc", f". {shlex.quote(f'{sdk}/set_env.sh')}; {script}", **options)


def test_nothing_names_the_build_folder(sdk):
    for path in sdk.rglob("*"):
        if path.is_file():
            assert bytes(BUILD / "sdk") not in path.read_bytes(), path


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_client_links_the_four_libraries_alone(sdk, tmp_path, compiler):
    client = tmp_path / "client"
    flags = ["-I", sdk / "include", "-L", sdk / "lib64", *(f"-l{name}" for name in LIBRARIES)]
    run(compiler, CLIENT / "client.c", *flags, "-o", client)
    assert sourced(sdk, "./client", cwd=tmp_path) == SQUARES
    assert not re.search(r"(?i)toprope|\btr_", run("readelf", "-dV", "--dyn-syms", client))


def test_pkg_config(sdk, tmp_path):
    flags = shlex.split(sourced(sdk, "pkg-config --cflags --libs toprope"))
    run("gcc", CLIENT / "client.c", *flags, "-o", tmp_path / "client")
    assert sourced(sdk, "./client", cwd=tmp_path) == SQUARES


def test_cmake_find_package(sdk, tmp_path):
    configure = shlex.join([CMAKE, "-S", str(CLIENT), "-B", "."])
    sourced(sdk, configure, cwd=tmp_path)
    run(CMAKE, "--build", tmp_path)
    assert run(tmp_path / "client") == SQUARES


def test_command_finds_its_libraries(sdk):
    assert "toprope" in run(sdk / "bin/toprope", "--version")


@pytest.mark.parametrize("shell", ["bash", "zsh", "dash"])
def test_set_env(sdk, shell):
    hint = {"TOPROPE_SDK": str(sdk)} if shell == "dash" else {}
    again = '. "$ASCEND_HOME_PATH/set_env.sh"; env'
    lines = sourced(sdk, again, shell, PATH="/usr/bin:/bin", PKG_CONFIG_PATH="/a b", **hint)
    assert {
        f"ASCEND_TOOLKIT_HOME={sdk}",
        f"ASCEND_HOME_PATH={sdk}",
        f"ASCEND_OPP_PATH={sdk}/opp",
        f"PATH={sdk}/bin:/usr/bin:/bin",
        f"LD_LIBRARY_PATH={sdk}/lib64",
        f"CMAKE_PREFIX_PATH={sdk}",
        f"PKG_CONFIG_PATH={sdk}/share/pkgconfig:/a b",
    } <= set(lines.splitlines())
    assert (sdk / "opp").is_dir()


def test_set_env_in_a_plain_sh_says_what_it_needs(sdk, tmp_path):
    done = attempt("dash", "-c", '. "$1"', "dash", sdk / "set_env.sh", cwd=tmp_path)
    assert done.returncode == 1
    assert "set TOPROPE_SDK" in done.stderr


def test_npu_smi_gives_the_chip_name_where_ggml_looks(sdk):
    chip = "npu-smi info | awk 'NR == 7 {print $3}'"
    assert sourced(sdk, chip) == "910B3\n"
    assert sourced(sdk, chip, TOPROPE_SOC="Ascend910_9391") == "910_9391\n"
    assert "toprope" in sourced(sdk, "npu-smi info")
    assert attempt(sdk / "bin/npu-smi", "set").returncode == 2
