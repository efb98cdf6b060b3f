"""llama.cpp under toprope run --check, --trace and --record."""

import json
import re
import subprocess
import sys

import pytest

from tools.binding.sdk import SDK
from tools.llama import FORMATS
from tools.llama.model import gguf_file

PROGRAM = """
import contextlib, sys, llama_cpp
with contextlib.closing(llama_cpp.Llama(sys.argv[1], n_gpu_layers=-1, verbose=False)) as llama:
    print(llama("The capital of France is", max_tokens=4, temperature=0)["choices"][0]["text"])
"""


@pytest.mark.parametrize("weights", FORMATS)
def test_it_runs_under_all_three_and_its_recording_replays(tmp_path, weights):
    def toprope(*arguments):
        command = [SDK / "bin/toprope", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    options = ["--check=nan", "--trace=t.json", "--record=calls.csv"]
    program = [sys.executable, "-c", PROGRAM, gguf_file(weights)]
    done = toprope("run", *options, *program)
    assert done.stdout.strip()
    assert done.stdout == toprope("run", *program).stdout
    assert set(re.findall(r"^toprope: \w+ \[(.*?)\]", done.stderr, re.M)) == {"unpinned-copy"}
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert "aclnnRotaryPositionEmbedding" in {event["name"] for event in events}
    assert "aclnnRotaryPositionEmbedding" in toprope("test", "calls.csv").stdout
