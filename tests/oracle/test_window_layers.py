"""Windows that are larger than drawn calls are: several tiles, and several chunks of taps."""

import numpy as np
import pytest

from tests.oracle.harness.call import Call, View
from tests.oracle.harness.judge import assert_right
from tools.binding.arrays import DTYPES

# input, weight, output, stride, padding, dilation, groups
CONVOLUTIONS = [
    ((1, 45, 19, 23), (7, 45, 3, 3), (1, 7, 19, 23), 1, 1, 1, 1),
    ((1, 1, 50), (400, 1, 3), (1, 400, 24), 2, 0, 1, 1),
    ((1, 2, 25, 27), (4, 2, 21, 22), (1, 4, 7, 8), 1, 1, 1, 1),
    ((1, 17, 12, 70), (2, 17, 3, 3), (1, 2, 12, 70), 1, 2, 2, 1),
    ((1, 1, 181, 203), (1, 1, 2, 3), (1, 1, 182, 203), 1, 1, 1, 1),
    ((1, 131, 9, 10), (131, 1, 7, 7), (1, 131, 9, 10), 1, 3, 1, 131),
    ((1, 9, 403), (18, 1, 401), (1, 18, 3), 1, 0, 1, 9),
]
TRANSPOSED = [
    ((1, 260, 5), (260, 26, 3), (1, 26, 9), 2, 1, 1, 1),
    ((1, 1, 51, 53), (1, 7, 3, 2), (1, 7, 101, 104), 2, 1, 1, 1),
    ((1, 2, 7), (2, 2, 401), (1, 2, 419), 3, 0, 1, 1),
]
# With channels enough for Winograd's method: input, output channels, padding, groups
SQUARE_KERNELS = [
    ((1, 31, 31, 33), 29, 1, 1),
    ((2, 141, 6, 7), 31, 0, 1),
    ((5, 60, 4, 5), 62, 3, 2),
    ((1, 16, 12, 12), 143, 1, 1),
]
# input, output, kernel, stride, padding
POOLINGS = [
    ((1, 2, 183, 205), (1, 2, 92, 103), 3, 2, 1),
    ((1, 2051, 3, 5), (1, 2051, 2, 3), 2, 2, 1),
    ((1, 9, 21, 22), (1, 9, 4, 5), 20, 1, 1),
    ((1, 1, 22, 40), (1, 1, 5, 23), 20, 1, 1),
]
LAYOUTS = pytest.mark.parametrize(
    ("dtype", "channels_last"), [("f32", False), ("f16", True)], ids=["planes", "pixels"]
)


def call(operator, dtype, channels_last, **arguments):
    """Tuples stand for random tensors of that shape."""
    rng, storages = np.random.default_rng(0), {}
    for name, shape in arguments.items():
        if isinstance(shape, tuple):
            storages[name] = rng.uniform(-1, 1, np.prod(shape)).astype(DTYPES[dtype])
            order = [0, *range(2, len(shape)), 1] if channels_last else range(len(shape))
            order = [axis for axis in order if axis < len(shape)]
            x = storages[name].reshape([shape[axis] for axis in order]).transpose(np.argsort(order))
            arguments[name] = View(name, shape, tuple(each // x.itemsize for each in x.strides))
    return Call(operator, f"{operator} {arguments}", arguments, storages)


@LAYOUTS
@pytest.mark.parametrize("transposed", [False, True])
def test_convolutions(dtype, channels_last, transposed):
    def layer(x, weight, out, stride, padding, dilation, groups):
        tensors = {"input": x, "weight": weight, "bias": (out[1],)}
        motion = {"stride": [stride], "padding": [padding], "dilation": [dilation]}
        rest = {"outputPadding": None, "groups": groups, "output": out, "cubeMathType": 0}
        arguments = tensors | motion | {"transposed": transposed} | rest
        return call("aclnnConvolution", dtype, channels_last, **arguments)

    assert_right([layer(*each) for each in (TRANSPOSED if transposed else CONVOLUTIONS)])


@LAYOUTS
@pytest.mark.parametrize(("x", "channels", "padding", "groups"), SQUARE_KERNELS)
def test_square_kernels_and_their_gradients(dtype, channels_last, x, channels, padding, groups):
    weight = (channels, x[1] // groups, 3, 3)
    out = (x[0], channels, *(extent + 2 * padding - 2 for extent in x[2:]))
    layer = {"stride": [1], "padding": [padding], "dilation": [1], "transposed": False}
    layer |= {"outputPadding": None, "groups": groups}
    forward = {"input": x, "weight": weight, "bias": (channels,)} | layer
    forward |= {"output": out, "cubeMathType": 3}
    backward = {"gradOutput": out, "input": x, "weight": weight, "biasSizes": None} | layer
    backward |= {"outputMask": [True] * 3, "cubeMathType": 3}
    backward |= {"gradInput": x, "gradWeight": weight, "gradBias": (channels,)}
    calls = [call("aclnnConvolution", dtype, channels_last, **forward) for _ in range(2)]
    calls[1].storages["input"][7] = np.inf
    assert_right([*calls, call("aclnnConvolutionBackward", dtype, channels_last, **backward)])


@LAYOUTS
def test_long_runs_of_samples(dtype, channels_last):
    """More taps than are staged at a time, shrinking and then growing."""
    calls = []
    for x, out in [((1, 2, 3, 2500), (1, 2, 2, 2)), ((1, 1, 2, 300), (1, 1, 700, 5))]:
        size, scales = list(out[2:]), {"alignCorners": False, "scalesH": 0.0, "scalesW": 0.0}
        forward = {"self": x, "outputSize": size}
        backward = {"gradOutput": out, "outputSize": size, "inputSize": list(x)} | scales
        calls += [
            call(operator, dtype, channels_last, **arguments)
            for operator, arguments in [
                ("aclnnAdaptiveAvgPool2d", forward | {"out": out}),
                ("aclnnUpsampleBicubic2dAA", forward | scales | {"out": out}),
                ("aclnnUpsampleBicubic2dAAGrad", backward | {"gradInput": x}),
            ]
        ]
    assert_right(calls)


@LAYOUTS
def test_poolings(dtype, channels_last):
    calls = []
    for x, out, kernel, stride, padding in POOLINGS:
        largest = {"self": x, "kernelShape": [kernel], "strides": [stride], "autoPad": 0}
        largest |= {"pads": [padding], "dilations": [1], "ceilMode": False, "out": out}
        average = {"self": x, "kernelSize": [kernel], "strides": [stride], "paddings": [padding]}
        average |= {"ceilMode": False, "countIncludePad": False, "divisorOverride": 0}
        average |= {"cubeMathType": 0, "out": out}
        calls += [call("aclnnMaxPool", dtype, channels_last, **largest)]
        calls += [call("aclnnAvgPool2d", dtype, channels_last, **average)]
    assert_right(calls)
