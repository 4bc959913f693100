"""Vibration features beside vectorised NumPy and SciPy, on 78 minutes of noise. The two sides must agree."""

import tempfile
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import harness
import numpy as np
import scipy.fft
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.float32]
SECONDS = 4670
GRAVITY = np.float32(9.80665)
FLOOR = np.float32(1e-12)
# Blocks of frames stay in cache, which makes NumPy faster than on the whole array.
BLOCK = 512


def paper_features(a: Array) -> Array:
    mean, high, low = a.mean(1), a.max(1), a.min(1)
    c = a - mean[:, None]
    square, lagged = c * c, c[:, 1:] * c[:, :-1]
    variance = square.mean(1)
    columns = [
        np.count_nonzero(a[:, 1:] * a[:, :-1] < 0, axis=1),
        mean,
        np.count_nonzero(lagged < 0, axis=1),
        variance,
        lagged.mean(1) / variance,
        high,
        low,
        np.sqrt(np.einsum("ij,ij->i", a, a)),
        (high - low) / np.abs(a).mean(1),
        np.einsum("ij,ij->i", square, square) / (100 * variance**2) - 3,
    ]
    return np.hstack([np.stack(columns, 1, dtype=np.float32), np.abs(scipy.fft.rfft(a, 128)[:, ::2])])


def edges(count: int, exponent: float) -> NDArray[np.int64]:
    bins: NDArray[np.int64] = np.round(1 + 64 * np.linspace(0, 1, count + 1) ** exponent).astype(np.int64)
    return bins


def log_moments(x: Array) -> list[Array]:
    square = np.square(x - x.mean(2, keepdims=True))
    variance = square.mean(2)
    return [np.log(variance + FLOOR), np.log(np.einsum("fcs,fcs->fc", square, square) / x.shape[2] / variance**2)]


def six_channel_features(frames: Array) -> Array:
    window = np.sin(np.pi * (np.arange(100, dtype=np.float32) + 0.5) / 100)
    spectra = scipy.fft.rfft((frames - frames.mean(2, keepdims=True)) * window, 128)
    power = (spectra.real**2 + spectra.imag**2) * (2 / 128 / (window @ window))
    power[..., 64] /= 2
    narrow, wide = edges(10, 1.5), edges(4, 1.3)
    cross = np.stack([spectra[..., a:b] @ spectra[..., a:b].conj().mT for a, b in pairwise(wide)], 1)
    scale = np.einsum("fbcc->fbc", cross).real ** -0.5
    inverse = np.linalg.inv(cross * scale[..., None] * scale[..., None, :] + 0.05 * np.eye(6, dtype=np.float32))
    parts = np.arange(11) * 98 // 10
    energy = np.add.reduceat(np.square(np.diff(frames, 2)), parts[:-1], 2) / np.diff(parts).astype(np.float32)
    logs = np.log(energy + FLOOR)
    blocks = [
        *(np.log(np.add.reduceat(power, bins[:-1], 2) + FLOOR) for bins in (narrow, wide)),
        np.add.reduceat(np.log(power + FLOOR), wide[:-1], 2) / np.diff(wide).astype(np.float32),
        np.log(np.einsum("fbcc->fcb", inverse).real),
        *log_moments(frames),
        *log_moments(np.diff(frames)),
        np.stack([logs.mean(2), logs.std(2), logs.min(2), logs.max(2)], 2),
    ]
    return np.hstack([block.reshape(len(frames), -1) for block in blocks])


def by_blocks(features: Callable[[Array], Array], samples: Array) -> Array:
    frames = sliding_window_view(samples, 100, axis=0)[::50]
    blocks = (np.ascontiguousarray(frames[first : first + BLOCK]) for first in range(0, len(frames), BLOCK))
    return np.vstack([features(block) for block in blocks])


def paper(az: Array) -> Array:
    return by_blocks(paper_features, az - GRAVITY)


def resampled(samples: Array) -> Array:
    return by_blocks(six_channel_features, scipy.signal.resample_poly(samples, 1, 4))


def main() -> None:
    harness.start(__doc__)
    fast = np.random.default_rng(0).standard_normal((400 * SECONDS, 6), dtype=np.float32)
    even = fast[: 100 * SECONDS]
    six = partial(by_blocks, six_channel_features)
    cases: list[tuple[str, str, Array, int, Callable[[Array], Array], float]] = [
        ("The paper's 43 features", "paper", even[:, 5] + GRAVITY, 100, paper, 5),
        ("Conditioning and 180 features of six channels", "six", even, 100, six, 2),
        ("The same, resampled from 400 Hz", "six", fast, 400, resampled, 2),
    ]
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder) / "samples", Path(folder) / "features"
        for name, work, samples, rate, peer, target in cases:
            samples.tofile(source)
            ours, expected = harness.product("vibration", work, source, result, rate), peer(samples)
            if rate == 100:  # SciPy's antialiasing filter is another, shorter one.
                np.testing.assert_allclose(np.fromfile(result, "<f4"), expected.ravel(), rtol=1e-3, atol=5e-3)
            peers = {"NumPy, SciPy": harness.peer(partial(peer, samples))}
            harness.row(f"{name}, a frame", ours, peers, target, per=len(expected))


if __name__ == "__main__":
    main()
