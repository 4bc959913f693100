"""t-SNE beside scikit-learn's, with the same perplexity and steps, on its 1,797 handwritten digits."""

import tempfile
from pathlib import Path

import harness
import numpy as np
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE, trustworthiness


def main() -> None:
    harness.start(__doc__)
    rows = load_digits().data.astype(np.float32)
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder) / "rows", Path(folder) / "map"
        rows.tofile(source)
        ours = harness.product("tsne", source, rows.shape[1], result)
        our_map = np.fromfile(result, "<f4").reshape(-1, 2)
    peer = TSNE(max_iter=500, random_state=0)
    theirs = harness.peer(lambda: peer.fit(rows))
    note = f"trustworthiness {trustworthiness(rows, our_map):.3f} against {trustworthiness(rows, peer.embedding_):.3f}"
    harness.row("t-SNE, 1,797 x 64", ours, {"scikit-learn": theirs}, target=2, note=note)


if __name__ == "__main__":
    main()
