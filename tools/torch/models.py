"""Pretrained language models, and models to train with their data. All are made on the CPU."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor, nn

PRETRAINED = {
    "gpt2": ("openai-community/gpt2", "AutoModelForCausalLM"),
    "llama": ("HuggingFaceTB/SmolLM2-135M-Instruct", "AutoModelForCausalLM"),
    "bert": ("google-bert/bert-base-uncased", "AutoModelForMaskedLM"),
}
VOCABULARY = 512
CLASSES = 10


def pretrained(name: str, dtype: torch.dtype = torch.float32) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    repository, loader = PRETRAINED[name]
    return getattr(transformers, loader).from_pretrained(repository, dtype=dtype).eval()


def tokenise(name: str, texts: list[str]) -> Any:
    """A batch, padded on the left so that a decoder can continue each text."""
    tokeniser = transformers.AutoTokenizer.from_pretrained(PRETRAINED[name][0], padding_side="left")
    tokeniser.pad_token = tokeniser.pad_token or tokeniser.eos_token
    return tokeniser(texts, padding=True, return_tensors="pt")


class Task(NamedTuple):
    """A model with no dropout, a batch, and the labels of that batch."""

    model: nn.Module
    inputs: Tensor
    labels: Tensor

    def to(self, device: str, dtype: torch.dtype = torch.float32) -> "Task":
        """Moves the model itself, as Module.to does."""
        inputs = self.inputs.to(dtype) if self.inputs.is_floating_point() else self.inputs
        return Task(self.model.to(device, dtype), inputs.to(device), self.labels.to(device))

    def step(self, optimiser: torch.optim.Optimizer) -> Tensor:
        """Trains on the batch once, and returns the loss."""
        optimiser.zero_grad()
        output = self.model(self.inputs)
        logits = getattr(output, "logits", output)
        loss = nn.functional.cross_entropy(logits.flatten(0, -2), self.labels.flatten())
        loss.backward()
        optimiser.step()
        return loss.detach()


def next_token_task(make: Callable[[], nn.Module], batch: int, length: int) -> Task:
    torch.manual_seed(0)
    tokens = torch.randint(VOCABULARY, (batch, length + 1))
    return Task(make(), tokens[:, :-1].contiguous(), tokens[:, 1:].contiguous())


def transformer_task(width: int, layers: int, batch: int, length: int) -> Task:
    """PyTorch's own encoder layers."""

    def make() -> nn.Module:
        layer = nn.TransformerEncoderLayer(width, 4, 4 * width, 0, "gelu", batch_first=True)
        return nn.Sequential(
            nn.Embedding(VOCABULARY, width),
            nn.TransformerEncoder(layer, layers),
            nn.Linear(width, VOCABULARY),
        )

    return next_token_task(make, batch, length)


def decoder_task(width: int, layers: int, batch: int, length: int) -> Task:
    """Llama's layers: causal attention with shared keys, rotary positions and RMS norms."""
    config = transformers.LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=width,
        intermediate_size=3 * width,
        num_hidden_layers=layers,
        num_attention_heads=4,
        num_key_value_heads=2,
        use_cache=False,
    )
    return next_token_task(lambda: transformers.LlamaForCausalLM(config), batch, length)


def resnet18_task(batch: int, side: int) -> Task:
    torch.manual_seed(0)
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], num_labels=CLASSES
    )
    model = transformers.ResNetForImageClassification(config)
    return Task(model, torch.randn(batch, 3, side, side), torch.randint(CLASSES, (batch,)))
