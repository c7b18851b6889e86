"""Runs models that PyTorch compiled for CUDA, all on the host-memory double."""
