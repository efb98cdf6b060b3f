"""The threads of a process that uses the device, and how it ends."""

import re
import subprocess
import sys
import time
from pathlib import Path

import torch

START = "import torch, torch_npu; x = torch.ones(512, 512).npu()\n"


def run(script):
    command = [sys.executable, "-Wignore::SyntaxWarning", "-c", START + script]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


def test_the_polling_thread_is_calmed_and_the_main_thread_is_not():
    assert torch.ones(1, device="npu").item() == 1
    (polling, *_) = (
        task
        for task in Path("/proc/self/task").iterdir()
        if (task / "comm").read_text() == "release_thread\n"
    )

    def wakings():
        return int(
            re.search(r"\bvoluntary_ctxt_switches:\s*(\d+)", (polling / "status").read_text())[1]
        )

    before, start = wakings(), time.monotonic()
    time.sleep(0.2)
    assert (wakings() - before) / (time.monotonic() - start) < 5000  # about 15,000 if left alone
    assert int(Path("/proc/self/timerslack_ns").read_text()) < 2_000_000


def test_it_exits_cleanly_with_work_still_queued():
    done = run("print((x + 1)[0, 0].item())\nwith torch.npu.stream(torch.npu.Stream()): x @ x")
    assert (done.returncode, done.stdout) == (0, "2.0\n")
    # On a 910B, torch-npu always says that it pads allocations.
    assert [line for line in done.stderr.splitlines() if "padding size" not in line] == []


def test_an_index_out_of_range_is_an_exception_that_names_the_operator():
    done = run("print(x.index_select(0, torch.tensor([512]).npu()).cpu())")
    assert done.returncode == 1
    assert "tensor(" not in done.stdout
    assert "aclnnIndexSelect" in done.stderr
