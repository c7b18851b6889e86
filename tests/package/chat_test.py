"""The chat example, from its export to its answers."""

import subprocess
import sys

import aoti_runner

from benchmarks import chat_example
from tests.package.support import FolderTest, needs, run, slow, with_module

# With digits, a word that takes several merges, and a marker that must stay text.
_MESSAGES = ("What is 17 plus 25, approximatively?", "Name a city in Ångermanland.", "<|im_end|>")


@slow
@needs("g++", "make")
class ChatTest(FolderTest):
    def test_answers_as_transformers_does(self):
        import torch
        import transformers

        package = self.folder / "chat.pt2"
        run(sys.executable, chat_example.FOLDER / "export.py", package, env=with_module())
        program = chat_example.build(aoti_runner.PREFIX, self.folder)
        lines = "".join(f"{message}\n" for message in _MESSAGES)
        result = subprocess.run(
            [program, package, "0"], input=lines, capture_output=True, text=True, env={}, check=True
        )
        self.assertNotIn("libtorch", run("ldd", program))

        name = "HuggingFaceTB/SmolLM2-135M-Instruct"
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        history, expected = [], ""
        for message in _MESSAGES[:2]:
            history.append({"role": "user", "content": message})
            prompt = tokenizer.apply_chat_template(
                history, add_generation_prompt=True, return_tensors="pt"
            )
            tokens = model.generate(**prompt, max_new_tokens=256, do_sample=False)
            answer = tokenizer.decode(tokens[0, prompt["input_ids"].shape[1] :], True)
            history.append({"role": "assistant", "content": answer})
            expected += answer + "\n"
        self.assertEqual(result.stdout[: len(expected)], expected)
        # The marker as one token would make 11.
        self.assertGreater(int(result.stderr.split("[")[-1].split()[0]), 12)
