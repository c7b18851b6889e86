"""Times each operator beside PyTorch's, at a realistic size."""
