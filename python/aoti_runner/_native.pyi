"""The compiled part, from python/native. `_abi` loads it."""

from collections.abc import Sequence
from typing import Any, TypeAlias

#: The threads, the seed, the timeout in nanoseconds, and the cancellation.
RunOptions: TypeAlias = tuple[int, int | None, int, Handle | None]

#: The address of an AotiOpFunction whose state is a Python function, which it does not own.
CALL_OP: int
#: The address of a DLPack deleter that removes its tensor's entry from `loans`.
END_LOAN: int
#: What keeps each lent tensor alive, by the address of its description.
loans: dict[int, Any]

class Handle:
    """Owns an object of the library. A call holds a reference, so none is freed while in use."""

    #: The object's address, for ctypes.
    _as_parameter_: int
    #: Where a function of the library is to store that.
    receiver: int
    #: What must live for as long as the object does.
    needs: Any
    def __init__(self, release_address: int, needs: Any = None, /) -> None: ...

class Memory:
    """Owns a DLManagedTensorVersioned* of the library's. `numpy.asarray` gives its elements."""

    #: DLPack's code, bits and lanes.
    dtype: tuple[int, int, int]
    device: tuple[int, int]
    def __init__(self, address: int, /) -> None: ...
    def keep(self, needed: Any, /) -> None: ...
    def wait_before_freeing(self) -> None:
        """Has the end of its life wait for all work on its GPU."""

def connect(hooks: Any, /) -> None: ...
def set_main_thread(identity: int, /) -> None: ...
def run(
    model: Handle | bool,
    session: Handle | bool | None,
    options: RunOptions | None,
    inputs: Sequence[Any],
    watches_signals: bool,
    labels: tuple[str, ...],
    /,
) -> list[Any]:
    """Returns tensors of the first input's library. False stands for a handle that is closed."""

def run_described(
    model: Handle | bool,
    session: Handle | bool | None,
    options: RunOptions | None,
    addresses: Sequence[int],
    watches_signals: bool,
    stream: int,
    /,
) -> list[Memory | None]:
    """The same for a DLManagedTensorVersioned* of each input."""
