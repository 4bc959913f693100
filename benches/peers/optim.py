"""Times one step of each optimizer beside PyTorch's fused and foreach forms. Neither of those checks the gradient."""

import harness
import torch

FUSED = ("SGD", "Adagrad", "Adam", "AdamW")
OTHERS = ("SGD", "RMSprop", "Adagrad", "Adadelta", "Adamax", "NAdam", "AdamW")


def time_torch(name: str, length: int, form: str) -> harness.Timing:
    parameters = torch.rand(length, requires_grad=True)
    parameters.grad = torch.rand(length) - 0.5
    optimizer = getattr(torch.optim, name)([parameters], **{form: True})
    return harness.peer(optimizer.step)


def compare(name: str, length: int, target: float | None = None) -> None:
    forms = ("fused", "foreach") if name in FUSED else ("foreach",)
    peers = {f"PyTorch {form}": time_torch(name, length, form) for form in forms}
    harness.row(f"{name}, {length:,} parameters", harness.product("optim", name.lower(), length), peers, target)


if harness.start(__doc__).threads == 1:
    for size in (100_000, 10_000_000):
        compare("Adam", size, target=1)
    for other in OTHERS:
        compare(other, 1_000_000, target=1)
