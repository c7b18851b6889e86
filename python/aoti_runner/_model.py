"""A loaded model."""

import copy
import operator
from collections.abc import Mapping
from typing import Any

from . import _abi
from ._attachments import Files, read_metadata
from ._metrics import model_metrics
from ._native import Handle
from ._ops import StrPath
from ._origin import Origin
from ._runner import Runner
from ._session import Session, start_session
from ._weights import Weights


class Model(Runner):
    """A loaded model; see `load`. Any number of threads may call it at once.

    A pickle of it holds its path, its options and the weights that were replaced, but no state.

    Attributes:
        signature: What it takes and returns.
        metadata: PyTorch's strings, such as "AOTI_DEVICE_KEY", and those that its owner added.
    """

    def __init__(self, handle: Handle, origin: Origin, name: str) -> None:
        super().__init__(handle)
        self.metadata = read_metadata(handle)
        self._name = name
        self._origin = origin
        origin.models.append(self._model)

    def session(self, *, state: StrPath | None = None, seed: int | None = None) -> Session:
        """Starts a session, which has buffers and random numbers of its own.

        Args:
            state: A file from `Session.save`. The default is the state that was exported.
            seed: For its random numbers. The default continues those of `state`, or else is the
                load's seed.
        """
        return start_session(self._model.get(), {self._name: self}, state, seed)

    @property
    def weights(self) -> Weights:
        """Lists, reads and replaces the weights, even while other threads run the model."""
        return Weights(self._model.get, self._origin.note_replaced)

    @property
    def files(self) -> Mapping[str, bytes]:
        """The extra files of its package, by name."""
        return Files(self._model.get)

    def metrics(self) -> dict[str, Any]:
        """Its counters, with "load_seconds" and "run_seconds" by phase."""
        return model_metrics(self._model.get())

    def release_idle_memory(self) -> None:
        """Gives the memory that it keeps for its next runs back to the system."""
        _abi.model_release_idle_memory(self._model.get())

    def close(self) -> None:
        """Frees the model, once its runs have ended and its sessions are gone.

        Those sessions can no longer run it. Its outputs stay valid.
        """
        self._model.close()

    def __enter__(self) -> "Model":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        self._model.get()
        return operator.getitem, (self._origin, self._name)

    def __copy__(self) -> "Model":
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"<aoti_runner.Model {self.signature}>"
