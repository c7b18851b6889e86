"""What a model returns in place of an object of a class."""

from typing import Any


class Record(dict[str, Any]):
    """Stands in for a class that the model returns. Its fields are keys and attributes."""

    def __getattribute__(self, name: str) -> Any:
        # A field such as `values` comes before the method of that name.
        return self[name] if name in self else super().__getattribute__(name)
