"""Runs the fuzz targets on their seeds and on seeded damage to them. tests/fuzz/run does the real search."""

import random

import fuzz_seeds
import pytest
from harness import BUILD, launch


def damaged(data, rng):
    start = rng.randrange(len(data) + 1) // rng.choice([1, 20])
    return data[:start] + bytes(rng.choices(b"019-.e \n\0\xff", k=rng.randrange(3))) + data[start + rng.randrange(3) :]


@pytest.mark.parametrize("target", ["readers", "decimal", "options"])
def test_target(target, tmp_path):
    rng = random.Random(2)
    seeds = fuzz_seeds.seeds()[target]
    paths = fuzz_seeds.write(tmp_path, seeds + [damaged(rng.choice(seeds)[:4096], rng) for _ in range(400)])
    done = launch([BUILD / "tests" / f"fuzz_{target}", *paths])
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stderr.count("Running:") == len(paths)
