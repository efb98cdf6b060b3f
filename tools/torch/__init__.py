"""Models for the tests and the benchmark of torch-npu."""
