#!/usr/bin/env python3
"""Classifies a photo with a pretrained network, in ONNX Runtime with and without Convlet."""

import argparse
import timeit
from pathlib import Path
from typing import Any

import onnxruntime
import timm
import torch
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--model", default="resnet18.a1_in1k", help="an ImageNet model of timm")
    parser.add_argument("--plugin", type=Path, default=ROOT / "build/libconvlet_onnxruntime.so")
    parser.add_argument("--threads", type=int, default=0, help="default: ONNX Runtime's choice")
    options = parser.parse_args()
    for path in (options.photo, options.plugin):
        if not path.is_file():
            parser.error(f"there is no file {path}")
    return options


def export(name: str, photo: Path) -> tuple[bytes, Any]:
    """The network as an ONNX model, and the photo as its input."""
    network = timm.create_model(name, pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    image = transform(Image.open(photo).convert("RGB"))[None]
    program = torch.onnx.export(network, (image,), input_names=["image"], verbose=False)
    return program.model_proto.SerializeToString(), image.numpy()


def infer(model: bytes, image: Any, threads: int, provider: str) -> tuple[Any, float]:
    """The logits, and the best time of a run."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == provider]
    options.add_provider_for_devices(devices, {})
    session = onnxruntime.InferenceSession(model, options, enable_fallback=0)
    feeds = {"image": image}
    seconds = min(timeit.repeat(lambda: session.run(None, feeds), number=1, repeat=30))
    return session.run(None, feeds)[0][0], seconds


def main() -> None:
    options = parse_options()
    onnxruntime.register_execution_provider_library("Convlet", str(options.plugin.resolve()))
    model, image = export(options.model, options.photo)
    logits, seconds = infer(model, image, options.threads, "Convlet")
    own_logits, own_seconds = infer(model, image, options.threads, "CPUExecutionProvider")

    classes = timm.data.ImageNetInfo()
    for probability, index in zip(*torch.tensor(logits).softmax(0).topk(5), strict=True):
        print(f"{probability:6.1%}  {classes.index_to_description(int(index))}")
    print(f"Convlet       {seconds * 1e3:6.2f} ms")
    print(f"ONNX Runtime  {own_seconds * 1e3:6.2f} ms ({own_seconds / seconds:.2f}x)")
    print(f"The logits differ by at most {abs(logits - own_logits).max():.1e}.")


if __name__ == "__main__":
    main()
