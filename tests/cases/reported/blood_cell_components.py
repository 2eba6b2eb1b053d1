"""Normalise single-cell counts, find their principal components and save the result.
Healthy program; no report."""
import sys

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

CELLS, GENES = 40000, 1000


def make() -> None:
    rng = np.random.default_rng(23)
    counts = sparse.random(CELLS, GENES, 0.08, "csr", "f4", rng)
    counts.data = np.ceil(counts.data * 12)
    cells = pd.DataFrame({"donor": pd.Categorical(rng.choice(list("ABCD"), CELLS))},
                         index=[f"cell{n}" for n in range(CELLS)])
    anndata.AnnData(counts, obs=cells).write_h5ad("blood.h5ad")


def reduce() -> None:
    blood = anndata.read_h5ad("blood.h5ad")
    depth = np.asarray(blood.X.sum(axis=1)).ravel()
    blood.X = (sparse.diags(1e4 / depth) @ blood.X).log1p()
    centred = blood.X.toarray()
    centred -= centred.mean(axis=0)
    variance, axes = np.linalg.eigh(centred.T @ centred / CELLS)
    blood.obsm["X_pca"] = centred @ axes[:, :-21:-1]
    blood.write_h5ad("blood_pca.h5ad")
    print(f"{variance[-20:].sum():.2f}")


if sys.argv[1] == "make":
    make()
else:
    reduce()
