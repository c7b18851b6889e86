"""Compares the runtime's operators with PyTorch's. See README.md."""
