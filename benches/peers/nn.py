"""Times the network engine beside ONNX Runtime, OpenVINO and PyTorch, all in true f32.

The runtimes run the product's own ONNX export, and must reproduce the product's output from it.

`run_all.py avx2` holds both sides to AVX2. ONNX Runtime has no such switch, and is then left out.
"""

import argparse
import logging
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import harness
import numpy as np
import onnxruntime
import openvino
import timm
import torch
from numpy.typing import NDArray
from onnxruntime import quantization
from torch import nn

Array = NDArray[np.float32]
Runtime = Callable[[Path, Array, int], Callable[[], Array]]

# The name that time-nn knows, the image's side, the row's title and its target. Winograd applies where that is 1.2.
NETWORKS = [
    ("imagenet", 224, "MobileNetV2, 1,000 classes", 1.2),
    ("texture", 128, "Statistics of 13 MobileNetV2 blocks", None),
    ("MobileNetV2-Modified", 299, "MobileNetV2-Modified", 1.0),
    ("VGG16", 224, "VGG16", 1.2),
    ("VGG19", 224, "VGG19", 1.2),
    ("ResNet50", 224, "ResNet50", 1.2),
    ("InceptionV3", 299, "InceptionV3", 1.2),
    ("Xception", 299, "Xception", 1.0),
    ("InceptionResNetV2", 299, "InceptionResNetV2", 1.2),
    ("DINOv2-Small", 224, "DINOv2-Small", None),
]


def onnx_runtime(model: Path, image: Array, threads: int) -> Callable[[], Array]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_free_dimension_override_by_name("batch", 1)
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda: session.run(None, {"image": image})[0]


def open_vino(model: Path, image: Array, threads: int) -> Callable[[], Array]:
    core = openvino.Core()
    graph = core.read_model(model)
    graph.reshape(list(image.shape))
    # Without the hint, it uses bf16 on a CPU that has it.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads, "PERFORMANCE_HINT": "LATENCY"}
    request = core.compile_model(graph, "CPU", settings).create_infer_request()
    return lambda: request.infer([image], share_inputs=True, share_outputs=True)[0]


RUNTIMES: dict[str, Runtime] = {"ONNX Runtime": onnx_runtime, "OpenVINO": open_vino}
if "ONEDNN_MAX_CPU_ISA" in os.environ:
    del RUNTIMES["ONNX Runtime"]


def export(name: str, side: int, folder: Path) -> tuple[Path, Array, Array]:
    """The model, an input in its layout, and the product's output."""
    harness.run("time-nn", "export", name, side, folder)
    image = np.fromfile(folder / "input.f32", "<f4").reshape(1, side, side, 3).transpose(0, 3, 1, 2).copy()
    return folder / "model.onnx", image, np.fromfile(folder / "output.f32", "<f4")


def time_runtime(runtime: Runtime, model: Path, image: Array, expected: Array | None, threads: int) -> harness.Timing:
    run = runtime(model, image, threads)
    if expected is not None:
        np.testing.assert_allclose(run()[0], expected, atol=1e-4 * np.abs(expected).max(), rtol=0)
    return harness.peer(run)


def quantise(model: Path, image: Array) -> Path:
    """ONNX Runtime's static quantisation, whose output OpenVINO runs in int8 too."""
    folded, quantised = model.with_name("folded.onnx"), model.with_name("int8.onnx")
    quantization.quant_pre_process(model, folded, skip_symbolic_shape=True)
    images = iter([{"image": image}])
    reader = SimpleNamespace(get_next=lambda: next(images, None))
    logging.disable(logging.WARNING)
    quantization.quantize_static(
        folded, quantised, reader, per_channel=True, activation_type=quantization.QuantType.QUInt8
    )
    return quantised


def inference(name: str, side: int, title: str, target: float | None, threads: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model, image, expected = export(name, side, Path(folder))
        peers = {peer: time_runtime(runtime, model, image, expected, threads) for peer, runtime in RUNTIMES.items()}
        harness.row(f"{title}, {side} px", harness.product("nn", "run", name, side), peers, target)
        if name == "imagenet":
            ours = harness.product("nn", "run", "imagenet-int8", side)
            harness.row("MobileNetV2 in 8 bits, against f32", ours, peers, 2)
            model = quantise(model, image)
            peers = {peer: time_runtime(runtime, model, image, None, threads) for peer, runtime in RUNTIMES.items()}
            harness.row("MobileNetV2 in 8 bits, against int8", ours, peers, 1.5)


def convolution() -> None:
    layer, images = nn.Conv2d(3, 16, 3, padding=1), torch.rand(2, 3, 320, 320)
    pixels = images.to(memory_format=torch.channels_last)
    with torch.inference_mode():
        peers = {
            "PyTorch": harness.peer(lambda: layer(images)),
            "PyTorch, channels_last": harness.peer(lambda: layer(pixels)),
        }
    ours = harness.product("nn", "run", "conv", 320)
    ours.seconds *= len(images)
    harness.row("3x3 convolution, 3 to 16 channels, 2 images of 320 px", ours, peers, 1.2)


def training_step(mode: str) -> None:
    """The trainable end of MobileNetV2-Modified, on the stored output of its trunk."""
    mobilenet: Any = timm.create_model("mobilenetv2_100")
    before, last = mobilenet.blocks[5][1:]
    project = nn.Sequential(before.conv_pwl, before.bn3)
    pool = [nn.Conv2d(160, 16, 5, padding=2), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(0.2)]
    rest = nn.Sequential(last, *pool, nn.Linear(16, 2096), nn.ReLU(), nn.Linear(2096, 3))
    model = nn.ModuleList([project, rest]).to(memory_format=torch.channels_last)
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.train(mode == "batch")
    wide, shortcut = (torch.rand(32, n, 10, 10).to(memory_format=torch.channels_last) for n in (960, 160))

    def step() -> None:
        model.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(rest(project(wide) + shortcut), torch.arange(32) % 3))

    step()
    title = f"Gradients of MobileNetV2-Modified's trained layers, 32 images, {mode} statistics"
    harness.row(title, harness.product("nn", "step", mode), {"PyTorch": harness.peer(step)}, 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", help="names from NETWORKS, conv or step")
    args = harness.start(__doc__, parser)
    for name, side, title, target in NETWORKS:
        if not args.only or name in args.only:
            inference(name, side, title, target, args.threads)
    if not args.only or "conv" in args.only:
        convolution()
    if not args.only or "step" in args.only:
        training_step("frozen")
        training_step("batch")


if __name__ == "__main__":
    main()
