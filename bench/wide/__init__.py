"""Times every operator beside its PyTorch equivalent, on calls that its sampler draws."""
