"""The check that `./dev gpu-check` bundles, to run on a machine with a GPU."""
