"""pandas reading a CSV file."""

from __future__ import annotations

import pandas as pd

import common
from common import Report


def read_csv(path: str, engine: str) -> Report:
    return {"seconds": common.best(lambda: pd.read_csv(path, engine=engine))}


if __name__ == "__main__":
    common.run(["pandas", "pyarrow"], read_csv)
