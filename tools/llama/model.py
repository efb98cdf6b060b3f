"""GGUF files of a small real model, made on first use and kept in the build folder."""

import ctypes
import json
from collections.abc import Callable
from pathlib import Path

import gguf
import llama_cpp
import ml_dtypes  # noqa: F401  (teaches NumPy the checkpoint's bfloat16)
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

from tools.binding.sdk import BUILD
from tools.llama import NAME


def gguf_file(weights: str) -> Path:
    """The model with its matrices in one of FORMATS."""
    path = BUILD / "llama" / f"{Path(NAME).name}-{weights}.gguf"
    if weights == "F16":
        return made_once(path, convert)
    return made_once(path, lambda target: quantise(gguf_file("F16"), weights, target))


def expanded(path: Path) -> Path:
    """A copy in F16 that holds the values of that file's weights, with their rounding."""
    copy = path.with_suffix(".expanded.gguf")
    return made_once(copy, lambda target: quantise(path, "F16", target))


def made_once(path: Path, write: Callable[[Path], None]) -> Path:
    if not path.exists():
        unfinished = path.with_suffix(".part")
        write(unfinished)
        unfinished.rename(path)
    return path


def quantise(source: Path, weights: str, target: Path) -> None:
    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype = gguf.LlamaFileType[f"MOSTLY_{weights}"]
    params.allow_requantize = True
    if llama_cpp.llama_model_quantize(bytes(source), bytes(target), ctypes.byref(params)):
        raise RuntimeError(f"llama.cpp could not quantise {source} to {weights}")


def convert(target: Path) -> None:
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    checkpoint = Path(snapshot_download(NAME, allow_patterns=files))
    config = json.loads((checkpoint / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    add_vocabulary(writer, checkpoint / "tokenizer.json")

    head_width = config["hidden_size"] // config["num_attention_heads"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(checkpoint / "model.safetensors").items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            tensor = interleave_halves(tensor, head_width)
        dtype = np.float16 if tensor.ndim == 2 else np.float32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), tensor.astype(dtype))

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_vocabulary(writer: gguf.GGUFWriter, path: Path) -> None:
    tokenizer = json.loads(path.read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_add_bos_token(False)
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])


def interleave_halves(rows: NDArray[np.generic], head_width: int) -> NDArray[np.generic]:
    """The checkpoint rotates the two halves of a head together; llama.cpp rotates neighbours."""
    halves = rows.reshape(-1, 2, head_width // 2, rows.shape[1])
    return halves.swapaxes(1, 2).reshape(rows.shape)
