"""Compiles a model with PyTorch, which nothing else in the module needs."""
