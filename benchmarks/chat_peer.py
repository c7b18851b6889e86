"""The chat example's package on libtorch, with the input and the outputs of `chat PACKAGE 0`.

Only PyTorch's Python loader reads shared weights. It adds microseconds to steps of milliseconds.
"""

import sys
import time

import tokenizers
import torch
from torch.export.pt2_archive._package import load_pt2

_LONGEST_ANSWER = 256
_TEMPLATE = (
    "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face"
    "<|im_end|>\n<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"
)


def main() -> None:
    """Each message starts a conversation."""
    package = load_pt2(sys.argv[1], load_weights_from_disk=True)
    tokenizer = tokenizers.Tokenizer.from_str(package.extra_files["tokenizer.json"])
    prefill, decode = (package.aoti_runners[name].loader for name in ("prefill", "decode"))
    for line in sys.stdin:
        if line == "/reset\n":
            continue
        prompt = tokenizer.encode(_TEMPLATE.format(line.rstrip("\n"))).ids
        start = time.perf_counter()
        token = int(prefill.run([torch.tensor(prompt), torch.arange(len(prompt))])[0].argmax())
        first = time.perf_counter()
        answer: list[int] = []
        while len(answer) < _LONGEST_ANSWER and token != tokenizer.token_to_id("<|im_end|>"):
            position = torch.tensor([len(prompt) + len(answer)])
            answer.append(token)
            token = int(decode.run([torch.tensor([token]), position])[0].argmax())
        rate = len(answer) / (time.perf_counter() - first)
        print(tokenizer.decode(answer))
        print(
            f"[{len(prompt)} tokens read in {(first - start) * 1e3:.1f} ms, "
            f"{len(answer)} written at {rate:.1f} a second]",
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
