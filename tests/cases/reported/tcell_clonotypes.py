"""Group T cells by receptor and save the members of each clonotype with the experiment.
Report: https://github.com/scverse/anndata/issues/1684"""
import sys

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

CELLS = 30000


def make() -> None:
    rng = np.random.default_rng(9)
    counts = sparse.random(CELLS, 300, 0.03, "csr", "f4", rng)
    cells = pd.DataFrame({"receptor": rng.integers(0, 9000, CELLS)},
                         index=[f"cell{n}" for n in range(CELLS)])
    anndata.AnnData(counts, obs=cells).write_h5ad("tcells.h5ad")


def annotate(step: str) -> None:
    experiment = anndata.read_h5ad("tcells.h5ad")
    clones = experiment.obs.groupby("receptor").indices
    if step == "slow":
        experiment.uns["clones"] = {str(key): members for key, members in clones.items()}
    else:
        experiment.uns["clones"] = {
            "receptor": np.array(list(clones)),
            "size": np.array([len(members) for members in clones.values()]),
            "members": np.concatenate(list(clones.values())),
        }
    experiment.write_h5ad("annotated.h5ad")  # the slow line
    print(len(clones), sum(int(members[0]) for members in clones.values()))


if sys.argv[1] == "make":
    make()
else:
    annotate(sys.argv[1])
