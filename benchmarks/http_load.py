"""Keeps a server busy over HTTP. It takes little time itself, as it shares the server's cores."""

import contextlib
import selectors
import socket
import time
from dataclasses import dataclass

from benchmarks.answers import WrongAnswerError


@dataclass
class _Client:
    connection: socket.socket
    sent_at: float = 0
    received: bytes = b""

    def send(self, request: bytes) -> None:
        self.sent_at, self.received = time.perf_counter(), b""
        self.connection.sendall(request)

    def receive(self) -> bool:
        """Whether the response is now whole."""
        more = self.connection.recv(1 << 20)
        self.received += more
        head, is_whole, body = self.received.partition(b"\r\n\r\n")
        if more and not is_whole:
            return False
        if not more or not head.startswith(b"HTTP/1.1 200"):
            raise WrongAnswerError(f"the server answered {self.received[:500]!r}")
        return len(body) >= int(head.partition(b"\nContent-Length:")[2].split()[0])


def latencies(port: int, request: bytes, clients: int, seconds: float) -> tuple[list[float], float]:
    """Each client sends `request` again as soon as it has its answer.

    Returns:
        The seconds that each request took, and that all did.
    """
    found: list[float] = []
    with contextlib.ExitStack() as stack, selectors.DefaultSelector() as selector:
        start = time.perf_counter()
        for _ in range(clients):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(connection, selectors.EVENT_READ, _Client(connection)).data.send(
                request
            )
        while selector.get_map():
            for key, _ in selector.select():
                if not key.data.receive():
                    continue
                now = time.perf_counter()
                found.append(now - key.data.sent_at)
                if now < start + seconds:
                    key.data.send(request)
                else:
                    selector.unregister(key.fileobj)
        return found, time.perf_counter() - start
