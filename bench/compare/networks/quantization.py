"""ONNX Runtime's static quantization."""

import logging
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from onnxruntime.quantization import QuantType, quantize_static

from ..cases import Array


def quantize(source: Path, target: Path, samples: Sequence[Array], **options: Any) -> None:
    """By default to QDQ with u8 activations and s8 weights by channel, as is fastest on x86."""
    feeds = iter([{"input": sample} for sample in samples])
    reader = SimpleNamespace(get_next=lambda: next(feeds, None))
    defaults = {"per_channel": True, "activation_type": QuantType.QUInt8}
    logging.disable(logging.WARNING)  # its advice to preprocess the model
    try:
        quantize_static(source, target, reader, **defaults | options)
    finally:
        logging.disable(logging.NOTSET)
