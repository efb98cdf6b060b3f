"""A ctypes binding of the public C ABI, for the tests and the benchmark. Not a product API."""
