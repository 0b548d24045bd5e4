"""Makes matrices, writes their files without the program's help, and solves many of them in one job."""

import json

import numpy as np
import scipy.sparse as sp
from harness import BUILD, build_facts, flags, launch


def partitions():
    """The choices of --partition that this build has."""
    return build_facts()["partitions"]


def laplacian(n, dimensions=3, neumann=False):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(n, n)).tolil()
    if neumann:
        line[0, 0] = line[-1, -1] = 1
    a = line
    for _ in range(dimensions - 1):
        a = sp.kronsum(a, line)
    return sp.csr_matrix(a)


def triples(a):
    """The entries, with indices from 1."""
    a = sp.coo_matrix(a)
    return list(zip((a.row + 1).tolist(), (a.col + 1).tolist(), a.data.tolist(), strict=True))


def market(n, entries, kind="real general", line="{} {} {!r}"):
    lines = [f"%%MatrixMarket matrix coordinate {kind}", f"{n} {n} {len(entries)}"]
    return "\n".join([*lines, *(line.format(*entry) for entry in entries), ""]).encode()


def market_array(rows, columns, values, symmetry="general"):
    lines = [f"%%MatrixMarket matrix array real {symmetry}", f"{rows} {columns}", *map(repr, map(float, values)), ""]
    return "\n".join(lines).encode()


def petsc(thing, width=4, real=">f8"):
    """A sparse matrix or a vector."""
    if sp.issparse(thing):
        a = sp.csr_matrix(thing)
        integers, values = [[1211216, *a.shape, a.nnz], np.diff(a.indptr), a.indices], a.data
    else:
        integers, values = [[1211214, len(thing)]], thing
    return np.concatenate(integers).astype(f">i{width}").tobytes() + np.asarray(values).astype(real).tobytes()


def solve_files(folder, cases, ranks=1, env=None, **shared):
    """The outcome of each case, by its name. A case is options, with a file's bytes in place of its name.
    `blocks` gives each rank's first row and the number of rows, and `dump=True` dumps to folder/NAME."""
    lines = []
    for number, (name, case) in enumerate(cases.items()):
        options = dict(case)
        words = [" ".join(map(str, options.pop("blocks", ["even"])))]
        for option, value in options.items():
            path = folder / (str(name) if option == "dump" else f"{option}{number}")
            if option == "dump":
                path.mkdir()
            elif isinstance(value, bytes):
                path.write_bytes(value)
            words.append("=".join(flags({option: path if isinstance(value, bytes | bool) else value})))
        lines.append("\t".join(words) + "\n")
    (folder / "cases").write_text("".join(lines))
    done = launch([BUILD / "tests" / "solve_files", folder / "cases", *flags(shared)], ranks, env)
    assert done.returncode == 0, done.stderr
    return dict(zip(cases, map(json.loads, done.stdout.splitlines()), strict=True))
