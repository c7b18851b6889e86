"""The raw results of a run: what `--json` saves, and all that the report reads."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

Measurement = dict[str, float]
Rounds = list[Measurement]
Trial = dict[str, Rounds]  # By entrant, such as "aoti" and "libtorch".


@dataclass
class Record:
    setting: str  # The hardware and the versions, in words.
    sections: list[str]
    facts: dict[str, dict[str, int]]  # By model: what models/facts.py counted.
    results: dict[str, dict[str, Trial]]  # By kind of trial, then by subject.

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(dataclasses.asdict(self), indent=1) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text()))


def column(rounds: Rounds, key: str) -> list[float]:
    return [measurement[key] for measurement in rounds]
