"""Format casts, which keep every value."""

ORACLES = {"NpuFormatCast": lambda srcTensor: srcTensor}
