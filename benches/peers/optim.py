"""Times one step of Adam beside PyTorch's fused and foreach forms. Neither of those checks the gradient."""

import harness
import torch


def time_torch(length: int, form: str) -> harness.Timing:
    parameters = torch.rand(length, requires_grad=True)
    parameters.grad = torch.rand(length) - 0.5
    optimizer = torch.optim.Adam([parameters], **{form: True})
    return harness.peer(optimizer.step)


if harness.start(__doc__).threads == 1:
    for length in (100_000, 10_000_000):
        peers = {f"PyTorch {form}": time_torch(length, form) for form in ("fused", "foreach")}
        harness.row(f"Adam, {length:,} parameters", harness.product("optim", "adam", length), peers, target=1)
