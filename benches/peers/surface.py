"""Times the default photo classifier beside Pillow with ONNX Runtime, and its training beside timm with scikit-learn."""

import io
import tempfile
import warnings
from pathlib import Path

import harness
import numpy as np
import onnxruntime
import timm
import torch
from numpy.typing import NDArray
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def prepare(image: Image.Image) -> NDArray[np.float32]:
    """timm's preparation, in one resize: the middle seven eighths of the centre square, bicubic, at 224 px."""
    x, y, half = image.width / 2, image.height / 2, min(image.size) * 0.875 / 2
    square = image.convert("RGB").resize((224, 224), Image.Resampling.BICUBIC, (x - half, y - half, x + half, y + half))
    return np.ascontiguousarray(((np.asarray(square, np.float32) / 255 - MEAN) / DEVIATION).transpose(2, 0, 1))


def open_reduced(path: Path) -> Image.Image:
    image = Image.open(path)
    image.draft("RGB", (256, 256))
    return image


def train_peer(backbone: torch.nn.Module, photos: list[Path]) -> None:
    batches = (np.stack([prepare(Image.open(p)) for p in photos[at : at + 8]]) for at in range(0, len(photos), 8))
    with torch.inference_mode():
        features = [backbone(torch.from_numpy(x).contiguous(memory_format=torch.channels_last)) for x in batches]
    scaled = StandardScaler().fit_transform(torch.cat(features).numpy())
    LogisticRegression(C=0.05, max_iter=300).fit(scaled, [photo.parent.name for photo in photos])


def write_frames(photos: list[Path], folder: Path) -> None:
    """A 1080p mosaic of real photos, as a JPEG and in three raw forms."""
    mosaic = Image.new("RGB", (1920, 1080))
    for tile, photo in enumerate(photos[:: len(photos) // 32][:32]):
        mosaic.paste(Image.open(photo), (tile % 8 * 256, tile // 8 * 270))
    mosaic.save(folder / "frame.jpg", quality=85)
    y, u, v = np.asarray(mosaic.convert("YCbCr")).transpose(2, 0, 1)
    (folder / "rgb").write_bytes(mosaic.tobytes())
    (folder / "yuyv").write_bytes(np.dstack([y[:, ::2], u[:, ::2], y[:, 1::2], v[:, ::2]]).tobytes())
    (folder / "nv12").write_bytes(y.tobytes() + np.dstack([u[::2, ::2], v[::2, ::2]]).tobytes())


def time_prediction(backbone: torch.nn.Module, folder: Path, test: Path) -> None:
    exported, options = io.BytesIO(), onnxruntime.SessionOptions()
    warnings.simplefilter("ignore", DeprecationWarning)
    torch.onnx.export(backbone, (torch.zeros(1, 3, 224, 224),), exported, input_names=["x"], dynamo=False)
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(exported.getvalue(), options)

    def label(image: Image.Image) -> object:
        return session.run(None, {"x": prepare(image)[None]})[0].argmax()

    name, model, photos = "Pillow + ONNX Runtime", folder / "model", sorted(test.glob("*/*"))
    peer = {name: harness.peer(lambda: [label(Image.open(photo)) for photo in photos])}
    for title, file in (
        ("JPEG file to label, indoor photos", model),
        ("JPEG file to label, indoor photos, `--quantise`", folder / "small"),
    ):
        harness.row(title, harness.product("surface", file, "files", test), peer, target=4, per=len(photos))

    loading = {"ONNX Runtime": harness.peer(lambda: onnxruntime.InferenceSession(exported.getvalue(), options))}
    harness.row("Load a photo model", harness.product("surface", model, "load"), loading)
    harness.row(f"`surface predict`, {len(photos)} photos", harness.command("surface", "predict", model, test), peer)
    harness.row(f"`surface evaluate`, {len(photos)} photos", harness.command("surface", "evaluate", model, test), peer)
    harness.row("`surface export`", harness.command("surface", "export", model, "--out", folder / "model.onnx"), {})

    peer = {name: harness.peer(lambda: label(open_reduced(folder / "frame.jpg")))}
    ours = harness.product("surface", model, "files", folder / "frame.jpg")
    decoding = harness.duration(harness.fastest(lambda: open_reduced(folder / "frame.jpg").load()))
    harness.row("1080p JPEG to label", ours, peer, 2, note=f"both decode at a reduced size, Pillow in {decoding}")
    raw = (folder / "rgb").read_bytes()
    peer = {name: harness.peer(lambda: label(Image.frombuffer("RGB", (1920, 1080), raw)))}
    for form in ("rgb", "yuyv", "nv12"):
        ours = harness.product("surface", model, "frame", folder / form, form)
        harness.row(f"1080p {form.upper()} buffer to label", ours, peer if form == "rgb" else {})

    def label_cells(image: Image.Image) -> object:
        return [label(image.crop((x, y, x + 320, y + 270))) for x in range(0, 1920, 320) for y in range(0, 1080, 270)]

    peer = {name: harness.peer(lambda: label_cells(Image.frombuffer("RGB", (1920, 1080), raw)))}
    ours = harness.product("surface", model, "grid", folder / "rgb", "6x4")
    harness.row("1080p RGB buffer to a 6x4 grid", ours, peer, note="the peer labels each cell alone")
    peer = {name: harness.peer(lambda: label_cells(Image.open(folder / "frame.jpg")))}
    ours = harness.command("surface", "predict", model, folder / "frame.jpg", "--grid", "6x4")
    harness.row("`surface predict --grid 6x4`, one 1080p JPEG", ours, peer, note="with loading the model")


def main() -> None:
    args = harness.start(__doc__)
    train = args.data / "indoor-surface/train"
    photos = sorted(train.glob("*/*"))
    source = {"file": args.weights / "mobilenetv2_100.ra_in1k.safetensors"}
    backbone = timm.create_model("mobilenetv2_100", pretrained=True, pretrained_cfg_overlay=source, num_classes=0)
    backbone = backbone.eval().to(memory_format=torch.channels_last)
    with tempfile.TemporaryDirectory() as name:
        folder, command = Path(name), ("surface", "train", train, "--weights", args.weights, "--out")
        ours = harness.command(*command, folder / "model")
        peer = harness.peer(lambda: train_peer(backbone, photos))
        harness.row(f"Train on {len(photos):,} photos", ours, {"timm + scikit-learn": peer}, target=4)
        if args.threads == 1:
            harness.run("underfoot", *command, folder / "small", "--quantise")
            write_frames(photos, folder)
            time_prediction(backbone, folder, args.data / "indoor-surface/test")


main()
