"""Prints the paragraphs of some text files that are nearest in meaning to a question.

Usage: python search.py FOLDER QUESTION FILE...

FOLDER is what export.py wrote. This needs no PyTorch.
"""

import sys
from pathlib import Path

import aoti_runner
import numpy as np
from tokenizers import Tokenizer

BATCH = 32
RESULTS = 3


class Embedder:
    def __init__(self, folder: Path) -> None:
        self.model = aoti_runner.load(folder / "minilm.pt2")
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.enable_truncation(256)
        self.tokenizer.enable_padding()

    def embed(self, texts: list[str]) -> np.ndarray:
        """Returns a unit vector for each text."""
        vectors = []
        for start in range(0, len(texts), BATCH):
            encoded = self.tokenizer.encode_batch(texts[start : start + BATCH])
            ids = np.array([each.ids for each in encoded], np.int64)
            mask = np.array([each.attention_mask for each in encoded], np.int64)
            vectors.append(self.model(ids, mask=mask))
        return np.concatenate(vectors)


def main(folder: Path, question: str, files: list[Path]) -> None:
    paragraphs = [
        (file, " ".join(paragraph.split()))
        for file in files
        for paragraph in file.read_text().split("\n\n")
        if paragraph.strip()
    ]
    if not paragraphs:
        sys.exit("the files are empty")
    paragraphs.sort(key=lambda entry: len(entry[1]))  # Like lengths need little padding.
    embedder = Embedder(folder)
    scores = embedder.embed([text for _, text in paragraphs]) @ embedder.embed([question])[0]
    for index in np.argsort(-scores)[:RESULTS]:
        file, text = paragraphs[index]
        print(f"{scores[index]:.2f} {file}: {text[:200]}")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2], [Path(name) for name in sys.argv[3:]])
