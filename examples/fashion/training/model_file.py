"""Quantizes a trained network and encodes it in the format that docs/demo.md describes."""

import struct

import torch
from network import Convolution, Network

MAGIC = b"FASHION1"
NAME_BYTES = 16


def encode_array(values: torch.Tensor, dtype: str) -> bytes:
    return bytes(values.detach().contiguous().numpy().astype(dtype).tobytes())


def calibrate(values: torch.Tensor) -> tuple[float, int]:
    """The qs8 scale and zero point that cover these values and zero."""
    low = min(values.min().item(), 0.0)
    high = max(values.max().item(), 0.0)
    scale = (high - low) / 255
    return scale, round(-low / scale) - 128


def encode_convolution(conv: torch.nn.Conv2d, input_scale: float) -> bytes:
    assert conv.bias is not None, "batch norms must be folded first"
    weights = conv.weight.permute(0, 2, 3, 1).flatten(1)  # OHWI
    # The floor keeps the bias of a channel whose weights have died within 32 bits.
    scales = (weights.abs().amax(dim=1) / 127).clamp(min=1e-6)
    geometry = (conv.groups, conv.kernel_size[0], conv.stride[0], conv.padding[0])
    return b"".join(
        [
            struct.pack("<6I", conv.in_channels, conv.out_channels, *geometry),
            encode_array(weights, "<f4"),
            encode_array(conv.bias, "<f4"),
            encode_array((weights / scales[:, None]).round(), "i1"),
            encode_array(scales, "<f4"),
            encode_array((conv.bias / (input_scale * scales)).round(), "<i4"),
        ]
    )


@torch.no_grad()
def encode(network: Network, calibration_images: torch.Tensor) -> bytes:
    """`network` has its batch norms folded."""
    types = [calibrate(tensor) for tensor in network.tensors(calibration_images)]
    parts = [MAGIC, struct.pack("<Ifi", len(network.layers), *types[0])]
    for layer, output_type in zip(network.layers, types[1:], strict=True):
        assert len(layer.name) < NAME_BYTES
        parts.append(struct.pack(f"<{NAME_BYTES}sI", layer.name.encode(), layer.kind))
        parts.append(struct.pack(f"<{len(layer.inputs)}I", *layer.inputs))
        parts.append(struct.pack("<fiff", *output_type, *layer.clamp))
        if isinstance(layer, Convolution):
            parts.append(encode_convolution(layer.conv, input_scale=types[layer.inputs[0]][0]))
    return b"".join(parts)
