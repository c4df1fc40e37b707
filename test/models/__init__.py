"""Pretrained LiteRT models on Convlet. They need bench/ on the module path, for its binding."""

import os
from pathlib import Path

FILES = {
    "qu8": "mobilenet_v2_1.0_224_quant.tflite",
    "qs8": "tf2_mobilenet_v2_1.0_224_ptq.tflite",
}


def read_mobilenet(dtype: str) -> bytes:
    path = Path(os.environ.get("CONVLET_MODELS", ""), FILES[dtype])
    if not path.is_file():
        raise SystemExit(
            f"There is no file {path}. Set CONVLET_MODELS to a folder that has it, from the "
            "repository google-coral/test_data."
        )
    return path.read_bytes()
