"""Measures aoti beside other runtimes. See README.md."""
