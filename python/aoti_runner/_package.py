"""The models of a package, loaded together."""

from collections.abc import Iterator, Mapping
from typing import Any

from ._model import Model
from ._ops import StrPath
from ._session import Session, find_model, start_session
from ._weights import Weights


class Package(Mapping[str, Model]):
    """Maps each name to a `Model`; see `load_package`.

    The models hold one copy of each weight. Calls outside any session share one state.
    """

    def __init__(self, models: Mapping[str, Model]) -> None:
        self._models = models
        self._any = next(iter(self._models.values()))

    def __getitem__(self, name: str) -> Model:
        model: Model = find_model(self._models, name)
        return model

    def __iter__(self) -> Iterator[str]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    def session(self, *, state: StrPath | None = None, seed: int | None = None) -> Session:
        """Starts a session for all the models, with the `state` and `seed` of `Model.session`."""
        return start_session(self._any._model.get(), self._models, state, seed)

    @property
    def weights(self) -> Weights:
        """Lists, reads and replaces the weights of all the models."""
        return self._any.weights

    @property
    def files(self) -> Mapping[str, bytes]:
        """Its extra files, by name."""
        return self._any.files

    def close(self) -> None:
        """Closes each of its models."""
        for model in self._models.values():
            model.close()

    def __enter__(self) -> "Package":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> Any:
        return Package, (dict(self._models),)

    def __repr__(self) -> str:
        return f"<aoti_runner.Package of {', '.join(self._models)}>"
