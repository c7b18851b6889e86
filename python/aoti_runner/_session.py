"""One copy of the state of a model or a package."""

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from . import _abi
from ._errors import check
from ._handles import Closable, new_handle
from ._native import Handle
from ._ops import StrPath
from ._options import seed_pointer
from ._runner import Runner


def find_model(models: Mapping[str, Any], name: str) -> Any:
    if name not in models:
        raise KeyError(f"there is no model called {name!r}; choose one of: {', '.join(models)}")
    return models[name]


class Session:
    """The buffers that models write to, such as a key-value cache, and their random numbers.

    `session["decode"](token)` runs a model of a package, and `session(x)` the only one. Different
    sessions run at the same time, and calls on one take turns. After a run that failed part of the
    way, it must be reset.
    """

    def __init__(self, handle: Handle, models: Mapping[str, Runner]) -> None:
        self._session = Closable(handle, "session")
        self._models = models
        self._runners: dict[str, Runner] = {}

    def __getitem__(self, name: str) -> Runner:
        try:
            return self._runners[name]
        except KeyError:
            pass
        return self._runners.setdefault(name, find_model(self._models, name)._within(self._session))

    def __iter__(self) -> Iterator[str]:
        return iter(self._models)

    def _only(self) -> Runner:
        if len(self._models) > 1:
            raise TypeError(f"call session[NAME], with one of: {', '.join(self._models)}")
        (name,) = self._models
        return self[name]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Calls the only model."""
        return self._only()(*args, **kwargs)

    def run(self, inputs: Sequence[Any], **options: Any) -> list[Any]:
        """Runs the only model on flat `inputs`, with the `options` of `Model.run`."""
        return self._only().run(inputs, **options)

    def reset(self) -> None:
        """Returns to the state that was exported, or that an update gave, and to its seed."""
        check(_abi.session_reset(self._session.get()))

    def fork(self, *, seed: int | None = None) -> "Session":
        """Returns a copy.

        Args:
            seed: For the copy's random numbers. By default it draws the same ones as the original
                if that was seeded, and otherwise ones of its own.
        """
        own = self._session.get()
        copy = new_handle(
            _abi.session_fork,
            own,
            seed_pointer(seed),
            release=_abi.session_release,
            needs=own.needs,
        )
        return Session(copy, self._models)

    def save(self, path: StrPath) -> None:
        """Writes the state to a safetensors file at `path`, for `session(state=path)`."""
        check(_abi.session_save(self._session.get(), _abi.c_string(path)))

    def close(self) -> None:
        """Frees the state, once the run in flight has ended."""
        self._session.close()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        raise TypeError("a session cannot be copied or pickled; use its fork or its save")

    def __repr__(self) -> str:
        return f"<aoti_runner.Session of {', '.join(self._models)}>"


def start_session(
    model: Handle, models: Mapping[str, Runner], state: StrPath | None, seed: int | None
) -> Session:
    options = _abi.AotiSessionOptions(state_path=_abi.c_string(state), seed=seed_pointer(seed))
    handle = new_handle(
        _abi.model_session,
        model,
        ctypes.byref(options),
        release=_abi.session_release,
        needs=model.needs,
    )
    return Session(handle, models)
