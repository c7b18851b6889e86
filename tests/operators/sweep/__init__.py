"""Finds which of PyTorch's operator samples would load, once compiled."""
