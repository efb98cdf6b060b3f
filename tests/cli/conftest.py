import csv
import json
import os
import subprocess

import pytest

from tools.binding.sdk import BUILD, ROOT, SDK


class Toprope:
    """Runs the command in a scratch folder."""

    program = SDK / "bin/toprope"
    sdk = SDK
    faulty = BUILD / "tests/faulty/sdk"
    cases = ROOT / "tests/cases"

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, code=0, **environment):
        done = subprocess.run(
            [self.program, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == code, done.stdout[:4000] + done.stderr[:4000]
        return done

    def report(self, *arguments, **options):
        self(*arguments, "--json", "report.json", **options)
        return json.loads((self.folder / "report.json").read_text())

    def write_cases(self, *rows, header=("name", "op", "args", "expect", "status")):
        with open(self.folder / "cases.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        return "cases.csv"

    def reproduce(self, stem, sdk):
        """Builds a finding's C program against a toolkit, and runs it."""
        libraries = ["-lopapi", "-lacl_op_compiler", "-lnnopbase", "-lascendcl", "-ltoprope", "-lm"]
        flags = ["-Wall", "-Werror", "-pthread", f"-I{sdk}/include", f"-L{sdk}/lib64"]
        command = [
            "cc",
            f"{stem}.c",
            *flags,
            f"-Wl,-rpath,{sdk}/lib64",
            *libraries,
            "-o",
            "program",
        ]
        subprocess.run(command, cwd=self.folder, check=True)
        return subprocess.run(
            [self.folder / "program"],
            env=os.environ | {"ASCEND_GLOBAL_LOG_LEVEL": "4"},
            capture_output=True,
            text=True,
        )


@pytest.fixture
def toprope(tmp_path):
    return Toprope(tmp_path)
