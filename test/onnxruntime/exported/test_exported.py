"""Networks exported from PyTorch run on the provider alone, and the example knows its photo."""

import subprocess
import sys
from pathlib import Path

import onnx
import pytest
import skimage.data
import timm
import torch
import torchvision
from networks import check_float, check_quantized
from torch import nn

SHAPES = [(2, 3, 96, 96), (1, 3, 64, 128)]


class UNet(nn.Module):
    """It goes up once by a transposed convolution, and once by bilinear interpolation."""

    def __init__(self):
        super().__init__()
        widths = [(3, 16), (16, 32), (32, 64), (64, 32), (48, 16)]
        self.blocks = nn.ModuleList(
            nn.Sequential(*self.layer(inputs, outputs), *self.layer(outputs, outputs))
            for inputs, outputs in widths
        )
        self.down = nn.MaxPool2d(2)
        self.transposed = nn.ConvTranspose2d(64, 32, 2, stride=2)
        self.bilinear = nn.Upsample(scale_factor=2, mode="bilinear")
        self.classify = nn.Conv2d(16, 2, 1)

    @staticmethod
    def layer(inputs, outputs):
        return nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()

    def forward(self, x):
        top = self.blocks[0](x)
        middle = self.blocks[1](self.down(top))
        x = self.blocks[2](self.down(middle))
        x = self.blocks[3](torch.cat([middle, self.transposed(x)], 1))
        return self.classify(self.blocks[4](torch.cat([top, self.bilinear(x)], 1)))


def seeded(make):
    """With calibrated batch normalization, so that activations neither vanish nor explode."""
    torch.manual_seed(0)
    network = make()
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = 1
            # Centred on 0, every ReLU would magnify a rounding, as no trained network does.
            nn.init.constant_(module.bias, 1.5)
    with torch.no_grad():
        network(torch.randn(8, *SHAPES[0][1:]))
    return network


NETWORKS = {
    "resnet18": lambda: timm.create_model("resnet18.a1_in1k", pretrained=True),
    "resnet50": lambda: timm.create_model("resnet50.a1_in1k", pretrained=True),
    "mobilenetv2": lambda: seeded(torchvision.models.mobilenet_v2),
    "mobilenetv3": lambda: seeded(torchvision.models.mobilenet_v3_large),
    "unet": lambda: seeded(UNet),
}


@pytest.fixture(scope="module", params=NETWORKS)
def network(request):
    return NETWORKS[request.param]().eval()


@pytest.fixture(scope="module", params=["dynamo", "torchscript"])
def model(network, request, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "model.onnx"
    dynamic = {0: "batch", 2: "height", 3: "width"}
    options = {"dynamo": False, "dynamic_axes": {"input": dynamic}}
    if request.param == "dynamo":
        options = {"dynamic_shapes": [dict.fromkeys(dynamic, torch.export.Dim.DYNAMIC)]}
    torch.onnx.export(network, (torch.randn(SHAPES[0]),), path, input_names=["input"], **options)
    return onnx.load(path)


def test_float(model):
    check_float(model, SHAPES)


def test_quantized(model, tmp_path):
    check_quantized(model, SHAPES, tmp_path)


def test_example(plugin):
    example = Path(__file__).parents[3] / "examples/onnxruntime/classify.py"
    photo = Path(skimage.data.data_dir) / "chelsea.png"
    lines = subprocess.check_output([sys.executable, example, photo, "--plugin", plugin], text=True)
    assert " cat" in lines.splitlines()[0]
