"""What this machine can do at best, and how near the dense product of underfoot-dense comes."""

import harness
import numpy as np


def rate(timing: harness.Timing, unit: str) -> str:
    return f"{timing.figures['amount'] / timing.seconds / 1e9:.0f} {unit}"


def main() -> None:
    args = harness.start(__doc__)
    arithmetic, memory, product = (harness.product("limits", work) for work in ("arithmetic", "memory", "product"))
    harness.row("f32 multiply-adds in registers", arithmetic, {}, note=rate(arithmetic, "GFLOP/s"))
    harness.row("Reading 268 MB", memory, {}, note=rate(memory, "GB/s"))
    if args.threads == 1:
        update = harness.product("limits", "update")
        harness.row(
            "Reading 1,000,000 floats, then subtracting them from others", update, {}, note=rate(update, "GB/s")
        )
    points, matrix = np.ones((4608, 256), np.float32), np.ones((256, 256), np.float32)
    peers = {"OpenBLAS": harness.peer(lambda: points @ matrix)}
    harness.row("f32 product, 4,608 x 256 x 256", product, peers, note=rate(product, "GFLOP/s"))


if __name__ == "__main__":
    main()
