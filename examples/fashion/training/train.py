"""Trains the demo's network on Fashion-MNIST, and writes its model file and sample images."""

import argparse
import gzip
import math
import struct
import time
from pathlib import Path

import model_file
import torch
from network import Network

SIDE = 28
BATCH = 128
CALIBRATION_IMAGES = 2000
SAMPLE_IMAGES = 500


def read_idx(path: Path) -> torch.Tensor:
    data = bytearray(gzip.decompress(path.read_bytes()))
    rank = data[3]
    shape = struct.unpack_from(f">{rank}I", data, 4)
    return torch.frombuffer(data, dtype=torch.uint8, offset=4 + 4 * rank).reshape(shape)


def write_idx(path: Path, values: torch.Tensor) -> None:
    header = bytes([0, 0, 8, values.ndim]) + struct.pack(f">{values.ndim}I", *values.shape)
    path.write_bytes(gzip.compress(header + values.numpy().tobytes(), mtime=0))


def read_split(folder: Path, split: str) -> tuple[torch.Tensor, torch.Tensor]:
    images = read_idx(folder / f"{split}-images-idx3-ubyte.gz")
    labels = read_idx(folder / f"{split}-labels-idx1-ubyte.gz")
    return images.reshape(-1, 1, SIDE, SIDE) / 255, labels.long()


def train(network: Network, images: torch.Tensor, labels: torch.Tensor, epochs: int) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, foreach=True)
    steps = epochs * math.ceil(len(images) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.015, steps, pct_start=0.15)
    for epoch in range(epochs):
        total_loss = 0.0
        for batch in torch.split(torch.randperm(len(images)), BATCH):
            mirrored = torch.rand(len(batch), 1, 1, 1) < 0.5
            scores = network(torch.where(mirrored, images[batch].flip(3), images[batch]))
            loss = torch.nn.functional.cross_entropy(scores, labels[batch], label_smoothing=0.05)
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()
            total_loss += loss.item() * len(batch)
        print(f"epoch {epoch + 1}: loss {total_loss / len(images):.4f}", flush=True)


@torch.no_grad()
def count_correct(network: Network, images: torch.Tensor, labels: torch.Tensor) -> int:
    scores = torch.cat([network(batch) for batch in torch.split(images, BATCH)])
    return int((scores.argmax(dim=1) == labels).sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--output", type=Path, default=Path(__file__).parent.parent / "data")
    parser.add_argument("--epochs", type=int, default=17)
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)

    torch.manual_seed(0)
    torch.set_num_threads(1)  # so that the weights do not depend on the number of cores
    images, labels = read_split(args.dataset, "train")
    network = Network()
    for parameter in network.parameters():
        if parameter.ndim == 4:
            parameter.data = parameter.data.to(memory_format=torch.channels_last)  # twice as fast
    train(network, images, labels, args.epochs)
    network.fold_batch_norms()

    model = model_file.encode(network, images[:CALIBRATION_IMAGES])
    (args.output / "model.bin").write_bytes(model)
    for name in ("t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"):
        write_idx(args.output / name, read_idx(args.dataset / name)[:SAMPLE_IMAGES])

    images, labels = read_split(args.dataset, "t10k")
    for count in (SAMPLE_IMAGES, len(images)):
        correct = count_correct(network, images[:count], labels[:count])
        print(f"PyTorch classifies {correct} of the first {count} test images correctly")
    print(f"{len(model)} bytes of model, {time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
