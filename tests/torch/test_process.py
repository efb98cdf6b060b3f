"""How a process that used the device ends."""

import subprocess
import sys

START = "import torch, torch_npu; x = torch.ones(512, 512).npu()\n"


def run(script):
    command = [sys.executable, "-c", START + script]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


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
