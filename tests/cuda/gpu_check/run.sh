#!/usr/bin/env bash
# Runs the check with the PyTorch of $PYTHON, or else of python3. See --help.
PYTHONPATH=$(dirname "$(readlink -f "$0")")
export PYTHONPATH PYTHONDONTWRITEBYTECODE=1
exec "${PYTHON:-python3}" -m gpu_check "$@"
