"""Training follows the CPU's loss, in steady memory."""

import os
from functools import partial
from pathlib import Path

import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset

from tools.torch.models import decoder_task, resnet18_task, transformer_task


def assert_follows_the_cpu(make_task, make_optimiser, steps, tolerance):
    def losses(device):
        task = make_task().to(device)
        optimiser = make_optimiser(task.model.parameters())
        return [task.step(optimiser).item() for _ in range(steps)]

    expected = losses("cpu")
    assert expected[-1] < 0.9 * expected[0]
    assert losses("npu") == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("optimiser", [torch.optim.Adam, torch.optim.AdamW])
@pytest.mark.parametrize("task", [transformer_task, decoder_task])
def test_a_transformer(task, optimiser):
    make_task = partial(task, width=64, layers=2, batch=4, length=32)
    assert_follows_the_cpu(make_task, partial(optimiser, lr=3e-3, weight_decay=0.01), 20, 1e-4)


def test_resnet18():
    optimiser = partial(torch.optim.SGD, lr=1e-3, momentum=0.9)
    assert_follows_the_cpu(partial(resnet18_task, batch=4, side=64), optimiser, 3, 1e-3)


def resident_bytes():
    torch.npu.synchronize()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def test_memory_is_flat_over_1000_steps():
    task = transformer_task(width=16, layers=1, batch=2, length=8).to("npu")
    optimiser = torch.optim.AdamW(task.model.parameters())

    def memory_after(steps):
        for _ in range(steps):
            task.step(optimiser).item()
        return resident_bytes(), torch.npu.memory_reserved()

    resident, reserved = memory_after(200)
    later_resident, later_reserved = memory_after(1000)
    assert later_reserved == reserved
    assert later_resident - resident < 1 << 20  # about 10 bytes for each operator that ran


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_data_loader_forks_workers_after_the_device_is_in_use():
    data = torch.arange(4096.0).reshape(64, 64)
    weights = torch.ones(64, 512, device="npu")
    assert (weights.T @ weights).max().item() == 64
    loader = DataLoader(
        TensorDataset(data), 8, num_workers=2, pin_memory=True, multiprocessing_context="fork"
    )
    for _ in range(2):
        sums = [(batch.npu(non_blocking=True) @ weights)[:, 0] for (batch,) in loader]
        assert torch.cat(sums).tolist() == data.sum(1).tolist()
