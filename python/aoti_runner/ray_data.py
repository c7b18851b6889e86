"""Batch inference on Ray Data. Needs the extra `ray`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import ray
import ray.data

from ._bundle import Bundle
from ._ops import StrPath
from ._rows import RowModel


class Predictor:
    """The callable class for `Dataset.map_batches`. Each worker makes one, which loads the model.

    Args:
        model: What `share` returned.
        input_columns: The column for each input, in the signature's order. The default is the
            inputs' names.
        keep_columns: Those to pass through beside the outputs. The default is all.
    """

    def __init__(
        self,
        model: ray.ObjectRef,
        input_columns: Sequence[str] | None = None,
        keep_columns: Sequence[str] | None = None,
    ) -> None:
        # Ray may have fetched it already.
        bundle = model if isinstance(model, Bundle) else ray.get(model)
        self._rows = RowModel(bundle.load(), input_columns)
        self._keep_columns = keep_columns

    def __call__(self, batch: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Returns the kept columns, and one for each output under its name."""
        outputs = self._rows.run(self._rows.convert(batch))
        kept = batch if self._keep_columns is None else self._keep_columns
        return {name: batch[name] for name in kept} | outputs


def share(path: StrPath, **load_options: Any) -> ray.ObjectRef:
    """Puts a package and its ops in the cluster's object store. Takes the arguments of `load`."""
    return ray.put(Bundle.read(path, **load_options))


def predict(
    dataset: ray.data.Dataset,
    path: StrPath,
    *,
    input_columns: Sequence[str] | None = None,
    keep_columns: Sequence[str] | None = None,
    workers: int | None = None,
    threads: int = 1,
    batch_size: int = 64,
    **load_options: Any,
) -> ray.data.Dataset:
    """Returns `dataset` with the model's outputs as further columns.

    A worker that dies is replaced, and its rows are run again.

    Args:
        path: The package, on this machine.
        input_columns: See `Predictor`.
        keep_columns: See `Predictor`.
        workers: How many. By default Ray adds them as it has CPUs and work.
        threads: For each worker, which reserves as many CPUs.
        batch_size: Rows for each call. It need not be a size that the model was compiled for.
        **load_options: As for `aoti_runner.load`, such as `ops`.
    """
    return dataset.map_batches(
        Predictor,
        fn_constructor_args=(
            share(path, threads=threads, **load_options),
            input_columns,
            keep_columns,
        ),
        batch_size=batch_size,
        batch_format="numpy",
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=threads,
    )
