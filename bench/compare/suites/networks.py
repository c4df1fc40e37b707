"""Whole networks on Convlet's ONNX Runtime provider, beside other runtimes."""

from .. import report
from ..cases.network import Network
from ..comparison import Comparison
from ..networks import files

_NETWORKS = ("resnet18", "mobilenetv2", "unet")
_PEERS = ("ORT", "OpenVINO", "ncnn")

# Ratios to ONNX Runtime's CPU provider. They are set for AVX2 without VNNI.
_GOALS: dict[object, float] = {
    Network("resnet18", "f32"): 2.0,
    Network("resnet18", "qs8"): 1.7,
    Network("mobilenetv2", "f32"): 1.3,
    Network("mobilenetv2", "qs8"): 1.3,
    Network("unet", "f32"): 2.0,
}


def run(comparison: Comparison) -> None:
    dtypes = comparison.dtypes(("f32", "qs8"))
    cases = [Network(name, dtype) for name in _NETWORKS for dtype in dtypes]
    for case in filter(comparison.wants, cases):
        files.write(case)

    sides = [*comparison.providers(), *comparison.peers(*_PEERS)]
    comparison.begin("Whole networks", sides)
    rows = report.Table(sides).print_measured(comparison.measure(cases, sides))
    print("\nThe goals, which are set for --isa avx2:")
    for row in rows:
        goals = {"ORT": (_PEERS[:1], _GOALS.get(row.case)), "fastest peer": (_PEERS, 1.0)}
        for name, (peers, goal) in goals.items():
            if goal and (value := report.ratio(row.times(), peers)):
                start = f"{row.case.name:<12} {row.case.dtype:<4} threads {row.threads}"
                print(f"{start}  {report.against_goal(value, goal)} {name}")
