"""One model on one side, through llama.cpp's C interface.

`llama_cpp.Llama` cannot hide a device from a model. With one in sight, llama.cpp offloads large
batches to it and forgoes its repacked weights even at n_gpu_layers=0, which is no fair rival.
"""

import ctypes
from collections.abc import Sequence
from pathlib import Path

import llama_cpp
import numpy as np
from numpy.typing import NDArray

SIDES = ("toprope", "cpu")
CONTEXT_TOKENS = 1024
NO_DEVICES = (ctypes.c_void_p * 1)()


class Session:
    def __init__(self, path: Path, side: str, threads: int, fused_attention: bool) -> None:
        llama_cpp.llama_backend_init()
        model_params = llama_cpp.llama_model_default_params()
        model_params.n_gpu_layers = -1
        model_params.load_mode = llama_cpp.LLAMA_LOAD_MODE_NONE  # a mapped file would count twice
        if side == "cpu":
            model_params.devices = ctypes.addressof(NO_DEVICES)
        self.model = llama_cpp.llama_model_load_from_file(bytes(path), model_params)
        if not self.model:
            raise RuntimeError(f"llama.cpp could not load {path}")
        self.vocabulary = llama_cpp.llama_model_get_vocab(self.model)
        self.layers: int = llama_cpp.llama_model_n_layer(self.model)

        params = llama_cpp.llama_context_default_params()
        params.n_ctx = CONTEXT_TOKENS
        params.n_threads = params.n_threads_batch = threads
        params.flash_attn_type = int(fused_attention)
        self.context = llama_cpp.llama_init_from_model(self.model, params)
        if not self.context:
            raise RuntimeError(f"llama.cpp could not make a context for {path}")

    def close(self) -> None:
        llama_cpp.llama_free(self.context)
        llama_cpp.llama_model_free(self.model)

    def forget(self) -> None:
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(self.context), False)

    def feed(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        """Appends tokens to the text. The logits that follow them last until the next call."""
        array = (llama_cpp.llama_token * len(tokens))(*tokens)
        batch = llama_cpp.llama_batch_get_one(array, len(tokens))
        if status := llama_cpp.llama_decode(self.context, batch):
            raise RuntimeError(f"llama_decode gave {status}")
        logits = llama_cpp.llama_get_logits_ith(self.context, -1)
        return np.ctypeslib.as_array(logits, [llama_cpp.llama_vocab_n_tokens(self.vocabulary)])

    def tokens(self, text: str) -> list[int]:
        data = text.encode()
        array = (llama_cpp.llama_token * len(data))()
        count = llama_cpp.llama_tokenize(
            self.vocabulary, data, len(data), array, len(array), False, True
        )
        return list(array[:count])
