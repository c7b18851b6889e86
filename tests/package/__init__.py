"""Tests of the tarball and the wheel. `./dev package-test` builds those, and runs these."""
