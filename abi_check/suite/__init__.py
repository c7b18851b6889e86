"""Guards the compatibility of the public ABI. See README.md."""
