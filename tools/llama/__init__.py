"""Runs llama.cpp on toprope, for `make test-llama` and `make bench-llama`."""
