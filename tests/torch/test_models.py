"""Pretrained models give the CPU's logits and tokens."""

import copy

import pytest
import torch
from torch.testing import assert_close

from tools.torch.models import PRETRAINED, pretrained, tokenise

TEXTS = ["The capital of France is", "Once upon a time, in a village by the sea, there lived"]
BATCHES = pytest.mark.parametrize("texts", [TEXTS[:1], TEXTS], ids=["single", "padded"])


@pytest.fixture(scope="module", params=PRETRAINED)
def models(request):
    """A name, the model on the CPU, and the model on the NPU."""
    model = pretrained(request.param)
    return request.param, model, copy.deepcopy(model).npu()


@torch.no_grad()
def logits(name, model, texts):
    """Those of the tokens that are not padding."""
    batch = tokenise(name, texts)
    is_token = batch.attention_mask.bool()
    return model(**batch.to(model.device)).logits.cpu().float()[is_token]


@BATCHES
def test_logits(models, texts):
    name, on_cpu, on_npu = models
    assert_close(logits(name, on_npu, texts), logits(name, on_cpu, texts), rtol=1e-4, atol=1e-3)


@BATCHES
def test_greedy_tokens(models, texts):
    name, *both = models

    def tokens(model):
        if not model.can_generate():
            return logits(name, model, texts).argmax(-1).tolist()
        batch = tokenise(name, texts).to(model.device)
        return model.generate(**batch, max_new_tokens=16, do_sample=False).tolist()

    expected, result = map(tokens, both)
    assert result == expected


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_16_bit_logits_are_as_close_to_f32_as_the_cpu_gets(models, dtype):
    name, exact, _ = models

    expected = logits(name, exact, TEXTS)

    def error(model):
        # A shift that all of a token's logits share means nothing, and in GPT-2 it is chaotic.
        return (logits(name, model, TEXTS) - expected).std(-1).mean()

    model = pretrained(name, dtype)
    on_cpu = error(model)
    assert error(model.npu()) < 2 * on_cpu
