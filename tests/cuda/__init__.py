"""Tests of the CUDA back end that need PyTorch."""
