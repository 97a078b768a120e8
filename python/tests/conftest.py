import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def command(tmp_path_factory):
    """Runs the command line, and returns its output or raises its message."""
    program = tmp_path_factory.mktemp("bin") / "vgauss"
    subprocess.run(["go", "build", "-o", program, "./cmd/vgauss"], cwd=ROOT, check=True)

    def run(*arguments):
        done = subprocess.run([program, *arguments], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    return run


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def run_examples(tmp_path, monkeypatch):
    """Runs a page's Python blocks in order, but for those that start with the given text."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)

    def run(page, skip=()):
        blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
        assert blocks, f"{page} has no Python example"
        names = {}
        for block in blocks:
            if not block.startswith(skip):
                exec(compile(block, page, "exec"), names)

    return run


@pytest.fixture
def numbers():
    """Three inputs, and a linear target with noise 0.3."""
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 3))
    return X, 1 + X @ [2, -1, 0] + 0.3 * random.normal(size=300)


@pytest.fixture
def frame():
    """Columns of every kind, and a target."""
    random, n = np.random.default_rng(1), 240
    data = pd.DataFrame(
        {
            "size": random.normal(50, 10, n),
            "rooms": random.integers(1, 6, n),
            "town": pd.Categorical(random.choice(["Ely", "Bath", "York"], n)),
            "agent": random.choice(list("abcdefgh"), n),
            "garden": random.random(n) < 0.5,
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 999, n), "D"),
        }
    )
    effect = 2 * data["size"] + 10 * (data.town == "York") + 5 * data.garden
    return data.assign(price=effect + random.normal(0, 3, n))


@pytest.fixture
def panel():
    """Four series, each in a region of its own."""
    random = np.random.default_rng(3)
    (t, g), (x, z) = np.divmod(np.arange(200), 4), random.random((2, 200))
    y = np.sin(6 * x) + z + np.cos(t / 6) + g / 2 + random.normal(0, 0.2, 200)
    return pd.DataFrame({"t": t, "g": g, "x": x, "z": z, "y": y})
