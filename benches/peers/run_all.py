"""Builds the product, runs every timing script here on one thread and on two, and prints a Markdown table for each.

    UNDERFOOT_DATA=DIR UNDERFOOT_WEIGHTS=DIR python benches/peers/run_all.py [TOPIC...]

The peers are in requirements.txt. Leave the machine otherwise idle. It exits with 1 if a script fails.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from harness import BINARIES, COLUMNS

HERE = Path(__file__).resolve().parent
SCRIPTS = {path.stem: path for path in sorted(HERE.glob("*.py")) if "harness.row(" in path.read_text()}
del SCRIPTS["harness"], SCRIPTS["run_all"]  # they only mention the call
# The topic `avx2` holds both sides to that instruction set, for which the product needs a build of its own.
SCRIPTS["avx2"] = SCRIPTS["nn"]
AVX2 = {
    "RUSTFLAGS": "--cfg disable_dispatch_avx512",
    "CARGO_TARGET_DIR": str(BINARIES.parent / "avx2"),
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}


Rows = dict[str, dict[str, str]]


def measure(topic: str, threads: int) -> Rows:
    print(f"{topic} on {threads} thread(s)", file=sys.stderr)
    command = [sys.executable, str(SCRIPTS[topic]), "--threads", str(threads)]
    options, variables = (["--only", "imagenet"], AVX2) if topic == "avx2" else ([], {})
    output = subprocess.check_output(command + options, text=True, env=os.environ | variables)
    lines = (line.split("|")[1:-1] for line in output.splitlines() if line.startswith("|"))
    rows = (dict(zip(COLUMNS, map(str.strip, cells))) for cells in lines)
    return {row["Work"]: row for row in rows}


def table(runs: dict[int, Rows]) -> list[str]:
    """The first run's rows, each with the time and ratio of the other runs."""
    (_, first), *others = runs.items()
    shown = [column for column in COLUMNS if column not in ("Threads", "Notes")]
    lines = [[*shown, *(f"On {threads} threads" for threads, _ in others), "Notes"]]
    lines.append(["---"] * len(lines[0]))
    for work, row in first.items():
        more = (filter(None, map(rows.get(work, {}).get, ("underfoot", "Ratio"))) for _, rows in others)
        lines.append([*(row[column] for column in shown), *map(", ".join, more), row["Notes"]])
    return [f"| {' | '.join(cells)} |" for cells in lines]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(SCRIPTS)}; all by default")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--no-build", action="store_true", help="use the programs already in target/release")
    args = parser.parse_args()
    if unknown := set(args.topics) - set(SCRIPTS):
        parser.error(f"no such topic: {', '.join(sorted(unknown))}")
    if not args.no_build:
        subprocess.run(["cargo", "build", "--release", "--workspace", "--bins", "--lib"], cwd=HERE, check=True)
        if "avx2" in (args.topics or SCRIPTS):
            build = ["cargo", "build", "--release", "--bin", "time-nn", "--no-default-features", "--features", "nn"]
            subprocess.run(build, cwd=HERE, env=os.environ | AVX2, check=True)

    failed = []
    for topic in args.topics or SCRIPTS:
        try:
            runs = {threads: measure(topic, threads) for threads in args.threads}
        except subprocess.CalledProcessError:
            failed.append(topic)
            continue
        print(f"### {topic}\n", *table(runs), "", sep="\n", flush=True)
    if failed:
        print(f"failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
