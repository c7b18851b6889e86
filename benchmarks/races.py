"""The work on which we are measured against the fastest peer, and its targets."""

from dataclasses import dataclass

from benchmarks import answers

# Rounding in these is part of the model, and each runtime places it differently.
TOLERANCES = {"f32": answers.TOLERANCE, "bf16": 0.05, "int8": 0.3, "int4": 0.6}


@dataclass(frozen=True)
class Race:
    """A frozen package, which libtorch runs too.

    Attributes:
        target: The speed-up over the fastest peer.
        onnx: The fixture with the same model for ONNX Runtime and OpenVINO.
        llama_cpp: "decode" or "prefill", if llama.cpp takes part.
        original: The float32 package, which aoti also converts to `precision` as it loads.
    """

    title: str
    iterations: int
    target: float
    precision: str = "f32"
    onnx: str = ""
    llama_cpp: str = ""
    original: str = ""


def _decoder_races(work: str, title: str, iterations: int, target: float) -> dict[str, Race]:
    names = {"f32": "float32", "bf16": "bfloat16", "int8": "int8", "int4": "int4"}
    return {
        f"{work}_{precision}": Race(
            f"{title}, {name}",
            iterations,
            target,
            precision,
            llama_cpp=work,
            original="" if precision == "f32" else f"{work}_f32",
        )
        for precision, name in names.items()
    }


# By fixture.
RACES = {
    **_decoder_races("decode", "Decoding", 48, 1.1),
    **_decoder_races("prefill", "Prefill", 5, 1.3),
    "minilm_frozen": Race("MiniLM, float32", 41, 1.15, onnx="minilm_onnx"),
    "minilm_int8": Race("MiniLM, int8", 61, 1.1, "int8", "minilm_onnx", original="minilm_frozen"),
    "bert_frozen": Race("BERT, float32", 41, 1, onnx="bert_onnx"),
    "resnet18_frozen": Race("ResNet-18, float32", 41, 1, onnx="resnet18_onnx"),
    "resnet50_frozen": Race("ResNet-50, float32", 21, 1.2, onnx="resnet50_onnx"),
    "mobilenet_v2_frozen": Race("MobileNetV2, float32", 101, 1.2, onnx="mobilenet_v2_onnx"),
    "mobilenet_v3_frozen": Race("MobileNetV3, float32", 101, 1.2, onnx="mobilenet_v3_onnx"),
    "efficientnet_frozen": Race("EfficientNet-B0, float32", 61, 1.2, onnx="efficientnet_onnx"),
    "resnet50_int8": Race("ResNet-50, int8", 41, 1, "int8", "resnet50_onnx"),
    "mobilenet_v2_int8": Race("MobileNetV2, int8", 101, 1, "int8", "mobilenet_v2_onnx"),
    "mlp": Race("Tiny MLP, stock", 100_000, 5),
    "mlp_exported": Race("Tiny MLP, aoti_runner.export", 100_000, 5),
}
