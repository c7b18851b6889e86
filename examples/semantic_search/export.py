"""Compiles the pretrained sentence-transformers/all-MiniLM-L6-v2, and saves its tokenizer.

Usage: python export.py FOLDER
"""

import sys
from pathlib import Path

import aoti_runner
import torch
import transformers

NAME = "sentence-transformers/all-MiniLM-L6-v2"


class Embedder(torch.nn.Module):
    """Averages the encoder's outputs over the real tokens, and scales that to unit length."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = transformers.AutoModel.from_pretrained(NAME)

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states = self.encoder(ids, attention_mask=mask).last_hidden_state
        return torch.nn.functional.normalize((states * mask.unsqueeze(-1)).sum(1))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))

    batch = tokenizer(
        ["A short one.", "And one that is longer."], padding=True, return_tensors="pt"
    )
    sizes = {0: torch.export.Dim("texts", min=1), 1: torch.export.Dim("tokens", max=256)}
    aoti_runner.export(
        Embedder(),
        batch["input_ids"],
        folder / "minilm.pt2",
        example_kwargs={"mask": batch["attention_mask"]},
        dynamic_shapes={"ids": sizes, "mask": sizes},
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
