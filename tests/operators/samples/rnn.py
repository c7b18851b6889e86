"""LSTM layers, called as PyTorch's decomposition of nn.LSTM calls them."""

import itertools

import torch

from tests.operators.samples import make, samples

_LSTM_MODE = 2


@samples("aten::mkldnn_rnn_layer", any_layout=False)
def lstm(dtype: torch.dtype) -> None:
    shapes = [(1, 1, 3, 2), (7, 3, 10, 21), (4, 40, 32, 128)]
    for (steps, batch, features, size), reverse, biased in itertools.product(
        shapes, (False, True), (False, True)
    ):
        weights = [make(dtype, 4 * size, n, low=-0.3, high=0.3) for n in (features, size)]
        biases = [make(dtype, 4 * size) if biased else torch.zeros_like(w) for w in weights]
        states = [make(dtype, 1, batch, size) for _ in range(2)]
        options: tuple[object, ...] = (
            reverse,
            [],
            _LSTM_MODE,
            size,
            1,
            biased,
            False,
            False,
            False,
        )
        x = make(dtype, steps, batch, features)
        torch.ops.aten.mkldnn_rnn_layer(x, *weights, *biases, *states, *options)
