"""torch-npu under toprope run --check, --trace and --record."""

import json
import os
import subprocess
import sys

from tools.binding.sdk import ROOT, SDK

MODELS = """
import torch, torch_npu
from tools.torch import models
for task in models.decoder_task(64, 2, 2, 16), models.resnet18_task(2, 32):
    task = task.to("npu")
    optimiser = torch.optim.AdamW(task.model.parameters())
    print([task.step(optimiser).item() for _ in range(2)])
x = torch.arange(10.0).pin_memory().to("npu", non_blocking=True)
print(x[x > 4], x.to("cpu", non_blocking=True).shape)
torch.npu.synchronize()
"""
SIDE_STREAM = """
import sys, torch, torch_npu
x, side = torch.ones(8, 8).npu(), torch.npu.Stream()
with torch.npu.stream(side):
    y = x + x
if sys.argv[1] == "waits":
    torch.npu.current_stream().wait_stream(side)
print((y * y).sum().item())
"""
CHECK = ["--check=nan", "--suppress", SDK / "share/toprope/torch-npu.supp"]


def toprope(folder, *arguments, code=0):
    command = [SDK / "bin/toprope", *arguments]
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def test_training_is_unchanged_under_all_three_and_its_recording_replays(tmp_path):
    program = [sys.executable, "-c", MODELS]
    done = toprope(tmp_path, "run", *CHECK, "--trace=t.json", "--record=calls.csv", *program)
    assert "0 errors, 0 warnings" in done.stderr
    assert done.stdout == toprope(tmp_path, "run", *program).stdout
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert "aclnnConvolutionBackward" in {event["name"] for event in events}
    assert "aclnnConvolutionBackward" in toprope(tmp_path, "test", "calls.csv").stdout


def test_a_missing_wait_stream_is_a_race(tmp_path):
    command = ["run", *CHECK, sys.executable, "-c", SIDE_STREAM]
    assert toprope(tmp_path, *command, "waits").stdout == "256.0\n"
    report = toprope(tmp_path, *command, "forgets", code=1).stderr
    assert "[race] aclnnMul: self f32[8,8] is read while aclnnAdd" in report
