"""Times the photo classifiers that use DINOv2 beside DINOv2-small in ONNX Runtime, OpenVINO and PyTorch, at 224 px."""

import logging
import shutil
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import harness
import numpy as np
import onnxruntime
import openvino
import timm
import torch
from numpy.typing import NDArray
from onnxruntime import quantization
from PIL import Image

NAME = "vit_small_patch14_dinov2.lvd142m"
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
# The training peer embeds this many photos, and its time is scaled up to all of them.
EMBEDDED = 64

Array = NDArray[np.float32]


def prepare(photo: Path) -> Array:
    image = Image.open(photo).convert("RGB")
    x, y, half = image.width / 2, image.height / 2, min(image.size) / 2
    square = image.resize((224, 224), Image.Resampling.BICUBIC, (x - half, y - half, x + half, y + half))
    return np.ascontiguousarray(((np.asarray(square, np.float32) / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)[None])


def runtimes(network: torch.nn.Module, folder: Path) -> dict[str, Callable[[Array], object]]:
    exact, rounded, options = folder / "f32.onnx", folder / "int8.onnx", onnxruntime.SessionOptions()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.onnx.export(network, (torch.zeros(1, 3, 224, 224),), exact, input_names=["x"], dynamo=False)
    quantization.quantize_dynamic(exact, rounded, op_types_to_quantize=["MatMul"])
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(rounded, options)
    found: dict[str, Callable[[Array], object]] = {"ONNX Runtime int8": lambda x: session.run(None, {"x": x})}
    for precision in ("bf16", "f32"):
        settings = {"INFERENCE_PRECISION_HINT": precision, "INFERENCE_NUM_THREADS": 1}
        found[f"OpenVINO {precision}"] = openvino.Core().compile_model(exact, "CPU", settings)
    return found


def label(run: Callable[[Array], object], photos: list[Path]) -> None:
    for photo in photos:
        run(prepare(photo))


def embed(network: torch.nn.Module, photos: list[Path], kind: torch.dtype) -> None:
    with torch.inference_mode():
        for at in range(0, len(photos), 8):
            network(torch.from_numpy(np.concatenate([prepare(photo) for photo in photos[at : at + 8]])).to(kind))


def main() -> None:
    args = harness.start(__doc__)
    source = {"file": args.weights / f"{NAME}.safetensors"}
    network = timm.create_model(NAME, pretrained=True, pretrained_cfg_overlay=source, img_size=224).eval()
    unlabelled = sorted(args.data.glob("pavements/train/*/*"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for photo in unlabelled[::16]:
            (folder / "few" / photo.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(photo, folder / "few" / photo.parent.name)
        train = ("surface", "train", folder / "few", "--weights", args.weights, "--out")
        taught = harness.command(*train, folder / "default", "--unlabelled", args.data / "pavements/train")

        if args.threads == 1:
            harness.run("underfoot", *train, folder / "accurate", "--effort", "accurate")
            (folder / "test").mkdir()
            photos = [
                Path(shutil.copy(p, folder / "test")) for p in sorted(args.data.glob("indoor-surface/test/wood/*"))[:8]
            ]
            peers = {peer: harness.peer(partial(label, run, photos)) for peer, run in runtimes(network, folder).items()}
            for title, model, target in (
                ("JPEG file to label, against DINOv2", "default", 20),
                ("JPEG file to label, `--effort accurate`, against DINOv2", "accurate", 2),
            ):
                ours = harness.product("surface", folder / model, "files", folder / "test")
                harness.row(title, ours, peers, target, per=len(photos))
            harness.row("Load the accurate model", harness.product("surface", folder / "accurate", "load"), {})

        peers = {}
        for peer, kind in (("PyTorch f32", torch.float32), ("PyTorch bf16", torch.bfloat16)):
            embed(network.to(kind), unlabelled[:8], kind)
            peers[peer] = harness.peer(partial(embed, network, unlabelled[:EMBEDDED], kind))
            peers[peer].seconds *= len(unlabelled) / EMBEDDED
        note = f"the peer only embeds, and is scaled up from {EMBEDDED} photos"
        harness.row(f"Train on {len(unlabelled):,} photos, 100 with labels", taught, peers, 2, note=note)


main()
