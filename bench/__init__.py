"""Times toprope beside PyTorch eager, torch.compile, ONNX Runtime, NumPy and a plain copy."""
