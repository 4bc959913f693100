"""Times the paper's recipe, from photos to a saved model, beside PyTorch in channels_last.

To be brief it takes one indoor photo in 16, for 5 epochs. Longer runs favour a cached trunk more.
"""

import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path

import harness
import timm
import torch
from PIL import Image
from torch import Tensor, nn
from torchvision import transforms

EPOCHS, BATCH = 5, 32
NORMALISE = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
PREPARE = transforms.Compose([transforms.Resize((299, 299)), transforms.ToTensor(), NORMALISE])


def train_peer(photos: list[Path], weights: Path, out: Path, cached: bool) -> None:
    source = {"file": weights / "mobilenetv2_100.ra_in1k.safetensors"}
    net = timm.create_model("mobilenetv2_100", pretrained=True, pretrained_cfg_overlay=source)
    first, split, last = net.blocks[5]
    trunk = nn.Sequential(net.conv_stem, net.bn1, *net.blocks[:5], first).eval()
    expand = nn.Sequential(split.conv_pw, split.bn1, split.conv_dw, split.bn2).eval()
    project = nn.Sequential(split.conv_pwl, split.bn3)
    pool = [nn.Conv2d(160, 16, 5, padding=2), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Dropout(0.2)]
    head = nn.Sequential(last, *pool, nn.Linear(16, 2096), nn.ReLU(), nn.Linear(2096, 3))
    trained = nn.ModuleList([project, head])
    whole = nn.ModuleList([trunk, expand, trained]).to(memory_format=torch.channels_last)
    optimizer = torch.optim.Adamax(trained.parameters(), lr=1e-4)
    classes = sorted({photo.parent.name for photo in photos})

    def frozen(batch: tuple[Path, ...]) -> tuple[Tensor, Tensor, Tensor]:
        images = torch.stack([PREPARE(Image.open(photo).convert("RGB")) for photo in batch])
        with torch.no_grad():
            skip = trunk(images.contiguous(memory_format=torch.channels_last))
            return skip, expand(skip), torch.tensor([classes.index(photo.parent.name) for photo in batch])

    features: Callable[[tuple[Path, ...]], tuple[Tensor, Tensor, Tensor]] = cache(frozen) if cached else frozen

    def loss(batch: list[Path]) -> Tensor:
        skip, expanded, truth = features(tuple(batch))
        return nn.functional.cross_entropy(head(project(expanded) + skip), truth)

    shuffled = [photos[index] for index in torch.randperm(len(photos)).tolist()]
    held = len(photos) // 10
    for _ in range(EPOCHS):
        trained.train()
        for at in range(held, len(photos), BATCH):
            optimizer.zero_grad()
            loss(shuffled[at : at + BATCH]).backward()
            optimizer.step()
        trained.eval()
        with torch.no_grad():
            loss(shuffled[:held])
    torch.save(whole.state_dict(), out)


def main() -> None:
    args = harness.start(__doc__)
    photos = sorted(args.data.glob("indoor-surface/train/*/*"))[::16]
    with tempfile.TemporaryDirectory() as name:
        train, out = Path(name, "train"), Path(name, "model")
        for photo in photos:
            (train / photo.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(photo, train / photo.parent.name)
        options = ("--preset", "paper", "--epochs", EPOCHS, "--weights", args.weights)
        ours = harness.command("surface", "train", train, "--out", out, *options)
        usual = harness.peer(lambda: train_peer(photos, args.weights, out, cached=False))
        cached = harness.peer(lambda: train_peer(photos, args.weights, out, cached=True))
    title = f"Train MobileNetV2-Modified, {len(photos)} photos, {EPOCHS} epochs"
    harness.row(title, ours, {"PyTorch": usual}, target=3)
    harness.row("The same, if the peer caches its trunk too", ours, {"PyTorch": cached})


main()
