"""Recurrent modules give the CPU's outputs and gradients."""

import copy

import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


# torch-npu calls aclnnLSTM on every profile only for a network of four parameters.
@pytest.mark.parametrize(
    ("kind", "settings", "lengths"),
    [
        (torch.nn.LSTM, {}, None),
        (torch.nn.LSTM, {"bidirectional": True, "bias": False}, [3, 7, 1, 7]),
        (torch.nn.GRU, {"bidirectional": True, "num_layers": 2}, None),
    ],
)
def test_a_network(kind, settings, lengths):
    torch.manual_seed(0)
    network = kind(5, 6, batch_first=True, **settings)
    data = torch.randn(4, 7, 5)

    def results(device):
        model, x = copy.deepcopy(network).to(device), data.clone().to(device).requires_grad_()
        if lengths:
            packed = pack_padded_sequence(x, lengths, True, enforce_sorted=False)
            packed.data.retain_grad()
            y, last = model(packed)
            y = pad_packed_sequence(y, True)[0]
        else:
            y, last = model(x)
        (y.square().sum() + last[0].sum() + last[-1].sin().sum()).backward()
        grad = x.grad
        if lengths:  # torch-npu packs with the padding, but takes the gradient back as if without
            grad = pad_packed_sequence(packed._replace(data=packed.data.grad), True)[0]
        with torch.no_grad():
            inferred = model.eval()(x)[0]
        return [y, *last, inferred, grad, *(each.grad for each in model.parameters())]

    torch.testing.assert_close(results("npu"), results("cpu"), check_device=False)
