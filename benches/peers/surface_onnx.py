"""Checks that ONNX Runtime gives an exported photo model's probabilities within 1e-4, and its states.

Needs UNDERFOOT_DATA, UNDERFOOT_WEIGHTS and `cargo build --release --workspace --bins`.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import harness
import numpy as np
import onnx
import onnxruntime

DATA = Path(os.environ["UNDERFOOT_DATA"])
# Which class folders of the pavements to use, and the options of `surface train`.
CASES = [
    ("*", ""),
    ("g*", "--unlabelled UNLABELLED"),
    ("gra*", "--effort fast --region 0.1,0.2,0.8,0.7"),
    ("g*", "--backbone resnet50"),
    ("g*", "--preset paper --epochs 3"),
    ("g*", "--backbone inceptionv3 --size 128 --epochs 3"),
]


def agrees(classes: str, options: str, folder: Path) -> bool:
    for photo in sorted(DATA.glob(f"pavements/train/{classes}/*"))[::8]:
        (folder / "train" / photo.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder / "train" / photo.parent.name)
    shutil.copytree(DATA / "odd-images", folder / "test", copy_function=shutil.copyfile)
    (folder / "test").chmod(0o700)
    for photo in sorted(DATA.glob("pavements/test/*/*"))[::10]:
        shutil.copy(photo, folder / "test")
    model, exported, answers = folder / "model", folder / "model.onnx", folder / "answers.f32"
    words = [DATA / "pavements/train/gravel" if word == "UNLABELLED" else word for word in options.split()]
    harness.run("underfoot", "surface", "train", folder / "train", "--out", model, *words)
    harness.run("underfoot", "surface", "export", model, "--out", exported)
    harness.run("time-surface", model, "answers", folder / "test", answers)

    onnx.checker.check_model(exported, full_check=True)
    session = onnxruntime.InferenceSession(exported)
    side, count = session.get_inputs()[0].shape[-1], session.get_outputs()[0].shape[-1]
    rows = np.fromfile(answers, "<f4").reshape(-1, 3 * side * side + count + 1)
    images = rows[:, : -count - 1].reshape(-1, side, side, 3).transpose(0, 3, 1, 2)
    probabilities, familiar = session.run(None, {"image": np.ascontiguousarray(images)})
    gap, states = np.abs(probabilities - rows[:, -count - 1 : -1]).max(), (familiar[:, 0] == rows[:, -1]).sum()
    print(f"{options or 'defaults'}: largest difference {gap:.1e}, same state for {states} of {len(rows)} photos")
    return bool(gap <= 1e-4 and states == len(rows))


with tempfile.TemporaryDirectory() as root:
    outcomes = [agrees(*case, Path(root, str(number))) for number, case in enumerate(CASES)]
sys.exit(not all(outcomes))
