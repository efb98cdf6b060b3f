"""Tensors, streams, events and devices, as a user of torch-npu meets them."""

import io
import os

import pytest
import torch
import torch_npu
from torch.testing import assert_close

DTYPES = [torch.float32, torch.float16, torch.bfloat16, torch.int64, torch.int32, torch.uint8]
EXPRESSIONS = [
    "x + y * 2 - 1",
    "(x / y).abs().sqrt()",
    "x @ y.T",
    "x.sum(0) + x.mean() + x.max() + x.amin(0)",
    "x.T.reshape(-1)[::3].cumsum(0)",
    "torch.cat([x, y], 1).softmax(-1)",
    "torch.stack([x, y]).flip(1).tril()",
    "torch.where(x > y, x, 0.5).clamp(-1, 1)",
    "x[x > 0]",
    "x[[2, 0], 1:]",
    "(x > 0).nonzero()",
    "(x * 2).long().unique()",
    "x.sort(1).indices",
    "x.topk(2).values",
    "x.clone().masked_fill_(y < 0, 7).mul_(y)",
    "torch.arange(5, device=x.device) ** 2",
]


def test_the_device_is_the_chosen_chip():
    assert torch.npu.is_available()
    assert torch.npu.get_device_name().startswith(os.environ["TOPROPE_SOC"])
    free, total = torch.npu.mem_get_info()
    assert 0 < free <= total == torch.npu.get_device_properties(0).total_memory
    assert torch.version.cann == torch_npu.utils.get_cann_version() == "9.2.0"


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression_gives_the_cpu_result(expression):
    x, y = torch.randn(2, 4, 6, generator=torch.Generator().manual_seed(0))
    result = eval(expression, {"torch": torch, "x": x.npu(), "y": y.npu()})
    assert result.is_npu
    assert_close(result.cpu(), eval(expression, {"torch": torch, "x": x, "y": y}))


@pytest.mark.parametrize("dtype", DTYPES)
def test_printing(dtype):
    x = (torch.arange(2000).reshape(40, 50) % 97 * 1.25).to(dtype)
    printed = "".join(str(x.npu()).split())
    assert printed.replace(",device='npu:0'", "") == "".join(str(x).split())


def test_random_numbers_follow_the_seed_and_the_distribution():
    torch.manual_seed(1)
    first, second = (torch.randn(100_000, device="npu") for _ in range(2))
    torch.manual_seed(1)
    assert torch.equal(torch.randn(100_000, device="npu"), first)
    assert not torch.equal(first, second)
    assert (first.mean().item(), first.std().item()) == pytest.approx((0, 1), abs=0.02)


def test_dropout_masks_the_gradient_as_it_did_the_input():
    x = torch.ones(100_001, device="npu", requires_grad=True)
    y = torch.nn.functional.dropout(x, 0.25)
    y.sum().backward()
    assert y.cpu().unique().tolist() == pytest.approx([0, 4 / 3])
    assert y.mean().item() == pytest.approx(1, abs=0.01)
    assert_close(x.grad, y)


def test_saving_and_loading():
    x = torch.arange(6.0).npu().reshape(2, 3).T
    file = io.BytesIO()
    torch.save(x, file)
    file.seek(0)
    assert_close(torch.load(file), x)


def test_a_private_format_keeps_the_values():
    x = torch.randn(2, 3, 4, 5)
    cast = torch_npu.npu_format_cast(x.npu(), torch_npu.Format.FRACTAL_NZ)
    assert_close((cast + 1).cpu(), x + 1)


def test_streams_and_events_order_work():
    stream = torch.npu.Stream()
    start, end = (torch.npu.Event(enable_timing=True) for _ in range(2))
    x = torch.ones(256, 256).pin_memory().npu(non_blocking=True)
    stream.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(stream):
        start.record()
        y = x @ x
        end.record()
    torch.npu.current_stream().wait_event(end)
    assert (y + 1).cpu().unique().tolist() == [257]
    end.synchronize()
    assert end.query()
    assert stream.query()
    assert start.elapsed_time(end) > 0


def test_a_captured_graph_replays_on_new_data():
    x = torch.zeros(3).npu()
    graph = torch.npu.NPUGraph()
    with torch.npu.graph(graph):
        y = x * 2 + 1
    x.copy_(torch.arange(3))
    graph.replay()
    assert y.tolist() == [1, 3, 5]


def test_two_devices():
    assert torch.npu.device_count() == 2
    x = torch.arange(4.0, device="npu:0")
    y = x.to("npu:1") * 2
    with torch.npu.device(1):
        y += torch.ones(4, device="npu")
    assert y.device == torch.device("npu:1")
    assert (y.to("npu:0") + x).tolist() == [1, 4, 7, 10]


def test_running_out_of_memory_is_an_exception():
    with pytest.raises(RuntimeError, match="out of memory"):
        torch.empty(1 << 40, device="npu")
    assert torch.ones(2, device="npu").sum().item() == 2


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_rotary_mul_on_views(dtype):
    torch.manual_seed(0)
    packed, table = torch.randn(2, 9, 3, 4, 64).to(dtype), torch.randn(2, 20, 64).to(dtype)

    def views(packed, table):
        cos, sin = table[:, None, None, 1:19:2]
        return packed[:, :, 1].transpose(1, 2), cos, sin

    x, cos, sin = views(packed.double(), table.double())
    expected = x * cos + torch.cat([-x[..., 32:], x[..., :32]], -1) * sin
    result = torch_npu.npu_rotary_mul(*views(packed.npu(), table.npu()))
    assert_close(result.cpu(), expected.to(dtype))


def test_anti_quant_scales_each_column():
    x, scale, offset = torch.tensor([[-128, 3]], dtype=torch.int8), torch.rand(2), torch.rand(2)
    y = torch_npu.npu_anti_quant(x.npu(), scale.npu(), offset=offset.npu())
    assert_close(y.cpu(), ((x + offset) * scale).half())
