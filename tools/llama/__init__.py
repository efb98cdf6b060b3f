"""Runs llama.cpp on toprope, for `make test-llama` and `make bench-llama`."""

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
FORMATS = ("F16", "Q8_0", "Q4_0")
