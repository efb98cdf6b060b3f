"""Prints the seconds of torch.mul on torch-npu, for each count of f32 elements that is given."""

import sys
import timeit

import torch


def seconds(count: int) -> float:
    x, y = torch.rand(2, count)
    operands = [each.to("npu") for each in (x, y, torch.empty(count))]

    def call() -> None:
        torch.mul(operands[0], operands[1], out=operands[2])
        torch.npu.synchronize()

    best = min(timeit.repeat(call, number=20, repeat=20)) / 20
    if not torch.equal(operands[2].cpu(), x * y):
        raise SystemExit("torch-npu gives a wrong product")
    return best


if __name__ == "__main__":
    print(*(seconds(int(count)) for count in sys.argv[1:]))
