"""LSTM and GRU networks, a time step at a time, and the chain rule back through them."""

import numpy as np

from .harness.expected import Expected, size
from .harness.numbers import widen


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm(from_x, from_h, h, c):
    i, f, j, o = np.split(from_x + from_h, 4, axis=-1)
    i, j, f, o = sigmoid(i), np.tanh(j), sigmoid(f), sigmoid(o)
    c = f * c + i * j
    return i, j, f, o, o * np.tanh(c), c, np.tanh(c)


def lstm_back(kept, before, dh, dc):
    i, j, f, o, _, _, squashed = kept
    dc = dc + dh * o * (1 - squashed**2)
    di, df = dc * j * i * (1 - i), dc * before[1] * f * (1 - f)
    gates = np.hstack([di, df, dc * i * (1 - j**2), dh * squashed * o * (1 - o)])
    return gates, gates, [0, dc * f]


def gru(from_x, from_h, h):
    (xr, xz, xn), (hr, hz, hn) = np.split(from_x, 3, axis=-1), np.split(from_h, 3, axis=-1)
    r, z = sigmoid(xr + hr), sigmoid(xz + hz)
    n = np.tanh(xn + r * hn)
    return r, z, n, hn, (1 - z) * n + z * h


def gru_back(kept, before, dh):
    r, z, n, hn, _ = kept
    dn = dh * (1 - z) * (1 - n**2)
    dr, dz = dn * hn * r * (1 - r), dh * (before[0] - n) * z * (1 - z)
    return np.hstack([dr, dz, dn]), np.hstack([dr, dz, dn * r]), [dh * z]


class Network:
    def __init__(self, input, params, hx, hasBiases, numLayers, bidirectional, batchFirst, **more):
        self.dtype, self.layers, self.directions = input.dtype, numLayers, 1 + bidirectional
        self.order = (1, 0, 2) if batchFirst else (0, 1, 2)
        sizes = more.get("batchSizes")
        x = input if sizes is None else input.reshape(len(sizes), -1, input.shape[1])
        self.x = widen(x).transpose(self.order)
        self.live = np.ones((*self.x.shape[:2], 1), bool)
        if sizes is not None:
            self.live = (np.arange(x.shape[1]) < sizes[:, None])[..., None]
        self.first = [widen(state) for state in (hx if isinstance(hx, list) else [hx])]
        self.per_pass = 4 if hasBiases else 2
        self.params = [widen(param) for param in params]

    def passes(self, layer):
        """For each direction: its index, its times in order, two weights and two biases."""
        for direction in range(self.directions):
            index = layer * self.directions + direction
            own = self.params[index * self.per_pass : (index + 1) * self.per_pass]
            yield index, range(len(self.x))[:: -1 if direction else 1], *[*own, 0, 0][:4]

    def expect(self, value):
        if isinstance(value, list):
            return [self.expect(member) for member in value]
        largest = np.broadcast_to(size(value).max(initial=1), value.shape)
        return Expected(value, self.dtype, 64, largest)


def forward(cell, arguments):
    net = Network(**arguments)
    x, last, kept = net.x, [np.empty_like(state) for state in net.first], []
    for layer in range(net.layers):
        for index, times, w_ih, w_hh, b_ih, b_hh in net.passes(layer):
            state, at = [first[index] for first in net.first], {}
            for t in times:
                at[t] = list(cell(x[t] @ w_ih.T + b_ih, state[0] @ w_hh.T + b_hh, *state))
                for k, before in enumerate(state, 4):
                    at[t][k] = np.where(net.live[t], at[t][k], before)
                state = at[t][4 : 4 + len(state)]
            for whole, part in zip(last, state, strict=True):
                whole[index] = part
            kept.append(np.stack([at[t] for t in sorted(times)], axis=1))
        x = np.concatenate([each[4] for each in kept[-net.directions :]], axis=-1) * net.live
    lists = [list(each) for each in zip(*kept, strict=True)]
    return tuple(net.expect([x.transpose(net.order), *last, *lists]))


def backward(cell, names, arguments):
    net = Network(**arguments)
    kept = np.array([[widen(each) for each in arguments[name]] for name in names.split()])
    outputs = [np.concatenate(each, axis=-1) for each in np.split(kept[4], net.layers)]
    given = [arguments.get(name) for name in ("dh", "dc")[: len(net.first)]]
    carried = [np.zeros_like(net.first[0]) + (0 if g is None else widen(g)) for g in given]
    dy = arguments.get("dy")
    dy = np.zeros_like(outputs[-1]) if dy is None else widen(dy).transpose(net.order)
    dparams = [np.zeros_like(param) for param in net.params]
    for layer in reversed(range(net.layers)):
        x = outputs[layer - 1] if layer else net.x
        dx, shares = np.zeros_like(x), np.split(dy, net.directions, axis=-1)
        for (index, times, w_ih, w_hh, _, _), share in zip(net.passes(layer), shares, strict=True):
            for t in reversed(times):
                first = [state[index] for state in net.first]
                before = first if t == times[0] else kept[4:, index, t - times.step]
                grads = [whole[index].copy() for whole in carried]
                grads[0] += share[t]
                of_x, of_h, earlier = cell(kept[:, index, t], before, *grads)
                of_x, of_h = of_x * net.live[t], of_h * net.live[t]
                earlier[0] = earlier[0] + of_h @ w_hh
                for whole, part in zip(carried, earlier, strict=True):
                    whole[index] = np.where(net.live[t], part, whole[index])
                dx[t] += of_x @ w_ih
                terms = of_x.T @ x[t], of_h.T @ before[0], of_x.sum(0), of_h.sum(0)
                for k in range(net.per_pass):
                    dparams[index * net.per_pass + k] += terms[k]
        dy = dx
    dx = dy.transpose(net.order).reshape(arguments["input"].shape)
    return tuple(net.expect([dx, *carried, dparams]))


ORACLES = {
    "LSTM": lambda **arguments: forward(lstm, arguments),
    "GRU": lambda **arguments: forward(gru, arguments),
    "LstmBackward": lambda **arguments: backward(lstm_back, "i j f o h c tanhC", arguments),
    "GRUBackward": lambda **arguments: backward(gru_back, "r z n hn h", arguments),
}
