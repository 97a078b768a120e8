"""Copies of a table in every format, and the usual Python reader of each."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import common
from common import Report

SHEET_ROWS = 10_000


def formats(path: str, folder: str) -> Report:
    frame = pd.read_csv(path).iloc[:, :11]
    arrow = partial(pd.read_csv, engine="pyarrow")
    csv = partial(frame.to_csv, index=False)
    jobs = {}
    for name, write, method, read in [
        ("csv", csv, "pandas with pyarrow", arrow),
        ("csv.gz", partial(csv, compression={"method": "gzip", "compresslevel": 1}), "pandas with pyarrow", arrow),
        ("csv.zst", csv, "pandas with pyarrow", arrow),
        ("tsv", partial(csv, sep="\t"), "pandas with pyarrow", partial(arrow, sep="\t")),
        ("libsvm", partial(dump_svmlight_file, frame.iloc[:, :10], frame["y"]), "scikit-learn", load_svmlight_file),
        ("parquet", frame.to_parquet, "pandas with pyarrow", pd.read_parquet),
        (
            "xlsx",
            partial(frame[:SHEET_ROWS].to_excel, index=False),
            "pandas with calamine",
            partial(pd.read_excel, engine="calamine"),
        ),
    ]:
        copy = str(Path(folder, f"copy.{name}"))
        write(copy)
        jobs[name] = {"method": method, "seconds": common.brief(partial(read, copy))}
    return {"jobs": jobs}


if __name__ == "__main__":
    common.run(["pandas", "pyarrow"], formats)
