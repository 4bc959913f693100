"""How every script here times the product beside its peers. Needs Linux and GNU time.

    args = harness.start(__doc__)                    # --threads N, --data DIR, --weights DIR
    ours = harness.product("lapsvm", "knn", path)    # benches/src/bin/time-lapsvm.rs, which calls `time`
    ours = harness.command("terrain", "train", ...)  # or a whole run of the command line
    harness.row("6-NN graph, 9,234 x 90", ours, {"faiss": harness.peer(lambda: search(x))}, target=2)

Build first, with `cargo build --release --workspace --bins --lib`: nothing is built while timing. Both sides follow one
rule: repeat for half a second and keep the fastest run. Memory is the peak resident size of the whole process,
which for a peer includes Python. Rows are Markdown, and `run_all.py` gathers them from every script.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

BINARIES = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).resolve().parents[2] / "target")) / "release"
COLUMNS = ("Work", "Threads", "underfoot", "MB", "Fastest peer", "Peer", "Its MB", "Ratio", "Target", "Notes")
THREAD_VARIABLES = (
    "RAYON_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "POLARS_MAX_THREADS",
)
REPEAT_SECONDS = 0.5


@dataclass
class Timing:
    """The fastest run, the peak memory, and any other figures that the product printed."""

    seconds: float
    megabytes: float
    figures: dict[str, float] = field(default_factory=dict)


def start(description: str | None, parser: argparse.ArgumentParser | None = None) -> argparse.Namespace:
    """Reads the options, and holds this process and its children to that many threads and cores."""
    parser = parser or argparse.ArgumentParser(description=description)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--data", type=Path, default=os.environ.get("UNDERFOOT_DATA"), help="or set UNDERFOOT_DATA")
    parser.add_argument(
        "--weights", type=Path, default=os.environ.get("UNDERFOOT_WEIGHTS"), help="or set UNDERFOOT_WEIGHTS"
    )
    args = parser.parse_args()
    wanted = dict.fromkeys(THREAD_VARIABLES, str(args.threads))
    if any(os.environ.get(name) != value for name, value in wanted.items()):
        # Thread pools read these on import, which has already happened, so start again.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | wanted)
    return args


def fastest(work: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < REPEAT_SECONDS:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def peer(work: Callable[[], object]) -> Timing:
    """Times a Python call. Call it once beforehand if its first run is slow and takes over half a second."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    seconds = fastest(work)
    kibibytes = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
    return Timing(seconds, int(kibibytes) * 1024 / 1e6)


def run(program: str, *arguments: object) -> tuple[str, float]:
    """Runs one of the built programs, and returns its output and peak memory."""
    words = ["/usr/bin/time", "-f", "\n%M", str(BINARIES / program), *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{program} failed:\n{done.stderr}")
    return done.stdout, int(done.stderr.split()[-1]) * 1024 / 1e6


def product(topic: str, *arguments: object) -> Timing:
    """Runs `time-TOPIC`, which times a library call itself and prints `name value` lines, `seconds` among them."""
    output, megabytes = run(f"time-{topic}", *arguments)
    figures = {name: json.loads(value) for name, value in map(str.split, output.splitlines())}
    return Timing(figures.pop("seconds"), megabytes, figures)


def command(*arguments: object) -> Timing:
    """Times the `underfoot` command from start to exit."""
    peaks: list[float] = []
    seconds = fastest(lambda: peaks.append(run("underfoot", *arguments)[1]))
    return Timing(seconds, max(peaks))


def duration(seconds: float) -> str:
    scale, unit = next(((s, u) for s, u in ((1, "s"), (1e-3, "ms"), (1e-6, "µs")) if seconds >= s), (1e-9, "ns"))
    return f"{float(f'{seconds / scale:.3g}'):g} {unit}"


def row(
    work: str, ours: Timing, peers: Mapping[str, Timing], target: float | None = None, per: float = 1, note: str = ""
) -> None:
    """Prints the product against the fastest of `peers`, if any. Times are divided by `per`, such as the frames."""
    cells = [work, os.environ["RAYON_NUM_THREADS"], duration(ours.seconds / per)]
    cells.append(f"{ours.megabytes:.0f}" if ours.megabytes else "")
    ranked = sorted(peers.items(), key=lambda item: item[1].seconds)
    if ranked:
        name, best = ranked[0]
        ratio = best.seconds / ours.seconds
        verdict = "" if target is None else f"{target:g}x {'met' if ratio >= target else '**missed**'}"
        places = 2 if ratio < 3 else 1
        cells += [name, duration(best.seconds / per), f"{best.megabytes:.0f}", f"{ratio:.{places}f}x", verdict]
    else:
        cells += [""] * 5
    notes = [f"{name} {duration(timing.seconds / per)}" for name, timing in ranked[1:]] + [note]
    print("|", " | ".join([*cells, "; ".join(filter(None, notes))]), "|", flush=True)
