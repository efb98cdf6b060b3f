"""llama.cpp's CANN back end on toprope, against its own CPU back end. Run by `make test-llama`."""

import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

import llama_cpp
import numpy as np
import pytest

from tools.llama import FORMATS
from tools.llama.model import expanded, gguf_file
from tools.llama.session import Session

PROMPT = (
    "<|im_start|>system\nYou are a helpful assistant. Answer in one short sentence, and do not "
    "add anything that was not asked for.<|im_end|>\n"
    "<|im_start|>user\nWhat is the capital of France?<|im_end|>\n<|im_start|>assistant\n"
)
ANSWER = "The capital of France is Paris."

# The most that a position's logits may differ: their RMS difference over their standard deviation.
# With quantised weights, ggml rounds the input and output of every product to f16.
TOLERANCE = {"F16": 0.01, "Q8_0": 0.03, "Q4_0": 0.03}
MATMUL = {
    "F16": r"aclnnMm .*mat2 f16",
    "Q8_0": r"aclnnWeightQuantBatchMatmulV2 .*weight i8",
    "Q4_0": r"aclnnWeightQuantBatchMatmulV2 .*weight i4",
}
MATRICES_PER_LAYER = 7


def read_answer(path, side, fused_attention):
    """The logits after the prompt and after each token of the answer, and the count of layers."""
    with closing(Session(path, side, 1, fused_attention)) as session:
        batches = [session.tokens(PROMPT), *([token] for token in session.tokens(ANSWER))]
        return np.array([session.feed(batch).copy() for batch in batches]), session.layers


def generate(path):
    with closing(llama_cpp.Llama(str(path), n_gpu_layers=-1, verbose=False)) as llama:
        return llama(PROMPT, max_tokens=16, temperature=0)["choices"][0]["text"]


@pytest.fixture
def logged(monkeypatch, capfd):
    """Calls a function in a new process, and gives its result with toprope's debug log."""
    monkeypatch.setenv("ASCEND_GLOBAL_LOG_LEVEL", "0")
    monkeypatch.setenv("ASCEND_SLOG_PRINT_TO_STDOUT", "1")

    def call(function, *arguments):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(function, *arguments).result(), capfd.readouterr().out

    return call


@pytest.mark.parametrize("weights", FORMATS)
def test_it_generates_text(logged, weights):
    text, log = logged(generate, gguf_file(weights))
    assert text == ANSWER
    assert re.search(MATMUL[weights], log)


@pytest.mark.parametrize("fused_attention", [True, False], ids=["fused", "unfused"])
@pytest.mark.parametrize("weights", FORMATS)
def test_logits_agree_with_the_cpu_back_end(logged, weights, fused_attention):
    path = gguf_file(weights)
    # With quantised weights the CPU back end rounds activations to 8 bits, which moves its logits
    # by about 0.1. So it gets the same weights' values in F16.
    judge = path if weights == "F16" else expanded(path)
    (expected, _), cpu_log = logged(read_answer, judge, "cpu", fused_attention)
    (actual, layers), log = logged(read_answer, path, "toprope", fused_attention)

    assert "aclnn" not in cpu_log
    assert len(re.findall(MATMUL[weights], log)) >= len(actual) * layers * MATRICES_PER_LAYER
    assert log.count("aclnnFusedInferAttentionScoreV2") == fused_attention * len(actual) * layers

    error = np.sqrt(np.mean((actual - expected) ** 2, axis=1)) / expected.std(axis=1)
    print(f"{weights}: the logits differ by at most {error.max():.2g}")
    assert error.max() <= TOLERANCE[weights]
