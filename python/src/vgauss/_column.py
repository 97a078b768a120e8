"""Describes one column to Go: numbers, dates, durations or labels. It copies only what is not already float64."""

from __future__ import annotations

import datetime
import numbers
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

Column = dict[str, Any]

_NUMBER, _TEXT, _TIME, _DURATION = range(4)
_DAY = np.timedelta64(1, "D")
_EXACT = 2**53  # from here a float no longer tells whole numbers apart


@dataclass(frozen=True)
class Reading:
    """What is known of columns besides their types, by name."""

    text: Collection[str] = ()
    """These are labels, whatever they hold."""
    factors: Collection[str] = ()
    """These only name levels. Their numbers stay numbers where a float holds them exactly."""
    unread: Collection[str] = ()
    """These are not used, so they may hold anything."""
    unsorted: Collection[str] = ()
    """If one of these is a category that is not marked as ordered, an alphabetical order means nothing."""


def is_pandas(value: object, kind: str = "DataFrame") -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def as_series(values: Any) -> Any:
    """A series of pandas as it is, one of any other library through narwhals, and otherwise None."""
    if is_pandas(values, "Series") or isinstance(values, nw.Series):
        return values
    if isinstance(values, getattr(sys.modules.get("pyarrow"), "Array", ())):
        values = sys.modules["pyarrow"].chunked_array([values])
    return nw.from_native(values, series_only=True) if nw.dependencies.is_into_series(values) else None


def column(name: str, values: Any, reading: Reading) -> Column:
    """The column of an array, or of what as_series gives."""
    if name in reading.unread:
        return _labels(name, np.full(len(values), -1, np.int32), [])
    if isinstance(values, np.ndarray):
        return _array(name, values, reading)
    return _series(name, values, reading) if isinstance(values, nw.Series) else _pandas(name, values, reading)


def floats(values: NDArray[Any]) -> NDArray[np.float64]:
    values = np.asarray(values, np.float64)
    return values if values.flags.aligned and min(values.strides) > 0 else values.copy()


def _array(name: str, values: NDArray[Any], reading: Reading, missing: NDArray[np.bool_] | None = None) -> Column:
    """Whole numbers and truth values have their gaps marked by missing."""
    kind = values.dtype.kind
    if kind == "c":
        raise ValueError(f"Complex data not supported, in {name}")
    if kind not in "biufmM":
        seen: dict[object, int] = {}
        cells = (values.astype(str) if kind == "S" else values).tolist()
        codes = np.fromiter((-1 if v is None or v != v else seen.setdefault(v, len(seen)) for v in cells), np.int32)
        return _objects(name, codes, list(seen), reading)
    is_long = kind in "iu" and name in reading.factors and _is_long(values.min(initial=0), values.max(initial=0))
    if kind == "b" and name in reading.factors and missing is None:
        return _labels(name, values, [False, True])
    if is_long or (kind == "b" and name in reading.factors) or (kind in "biu" and name in reading.text):
        levels, places = np.unique(values, return_inverse=True)
        return _labels(name, places if missing is None else np.where(missing, -1, places), levels.tolist())
    if kind == "m":
        found = {"Kind": _DURATION, "Cells": values / _DAY}
    elif kind == "M":
        found = {"Kind": _TIME, "Cells": (values - np.datetime64(0, "D")) / _DAY}
    else:
        found = {"Kind": _NUMBER, "Cells": floats(values if missing is None else np.where(missing, np.nan, values))}
    return {"Name": name, "AsText": name in reading.text, **found}


def _is_long(*values: Any) -> bool:
    return any(isinstance(v, numbers.Integral) and abs(int(v)) >= _EXACT for v in values)


def _pandas(name: str, series: Any, reading: Reading) -> Column:
    """Takes what pandas holds as NumPy does, and the types that only it has."""
    import pandas as pd

    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _array(name, series.to_numpy(), reading)
    if isinstance(dtype, pd.CategoricalDtype):
        ordered = dtype.ordered or name not in reading.unsorted or not dtype.categories.is_monotonic_increasing
        return _labels(name, series.array.codes, dtype.categories, ordered=bool(ordered))
    if isinstance(dtype, pd.PeriodDtype):
        return _pandas(name, series.dt.to_timestamp(), reading)
    if isinstance(dtype, pd.SparseDtype):
        return _pandas(name, series.sparse.to_dense(), reading)
    if dtype.kind in "biufmM":
        return _series(name, nw.from_native(series, series_only=True), reading)
    try:
        codes, levels = pd.factorize(series)
    except (TypeError, NotImplementedError):
        raise _nested(name) from None
    return _objects(name, codes, levels.tolist(), reading)


def _series(name: str, series: nw.Series[Any], reading: Reading) -> Column:
    dtype = series.dtype
    if dtype.is_nested():
        raise _nested(name)
    if dtype.is_integer() or dtype == nw.Boolean:
        missing = series.is_null().to_numpy() if series.null_count() else None
        filled = series if missing is None else series.fill_null(0 if dtype.is_integer() else False)
        return _array(name, filled.to_numpy(), reading, missing)
    if dtype == nw.Date:
        series = series.cast(nw.Datetime("ms"))
    elif isinstance(dtype, nw.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    elif dtype in (nw.String, nw.Categorical, nw.Enum):
        ordered = nw.is_ordered_categorical(series)
        text = series.cast(nw.String)
        levels = (
            series.cat.get_categories().cast(nw.String).to_list() if ordered else text.drop_nulls().unique().to_list()
        )
        codes = text.replace_strict(levels, range(len(levels)), return_dtype=nw.Int32).fill_null(-1) if levels else None
        return _labels(name, np.full(len(text), -1) if codes is None else codes.to_numpy(), levels, ordered)
    elif not (dtype.is_float() or dtype in (nw.Datetime, nw.Duration)):
        return _array(name, np.array(series.to_list(), object), reading)
    return _array(name, series.to_numpy(), reading)


def _nested(name: str) -> ValueError:
    return ValueError(f'column "{name}" holds lists or records, not single values: name it in `ignore`')


def _objects(name: str, codes: NDArray[Any], levels: list[Any], reading: Reading) -> Column:
    """Objects are numbers, dates or durations if they all are, and otherwise labels. The code −1 is missing."""
    is_label = name in reading.text or name in reading.factors
    for kind, types in [
        (_NUMBER, (numbers.Number, np.bool_)),
        (_TIME, (datetime.date, datetime.time)),
        (_DURATION, (datetime.timedelta,)),
    ]:
        if levels and all(isinstance(v, types) for v in levels):
            if is_label and any(
                isinstance(v, bool | np.bool_) or (kind == _NUMBER and abs(v) >= _EXACT) for v in levels
            ):
                break
            cells = np.array([*map(_number, levels), np.nan], np.float64)[codes]
            return {"Name": name, "Kind": kind, "Cells": cells, "AsText": name in reading.text}
    return _labels(name, codes, levels)


def _number(value: Any) -> Any:
    """A date, a time or a duration as days."""
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date(1970, 1, 1), value)
    if isinstance(value, datetime.datetime):
        value -= datetime.datetime(1970, 1, 1, tzinfo=value.tzinfo and datetime.timezone.utc)
    elif isinstance(value, datetime.date):
        value -= datetime.date(1970, 1, 1)
    return value / datetime.timedelta(days=1) if isinstance(value, datetime.timedelta) else value


def _labels(name: str, codes: NDArray[Any], levels: Sequence[object], ordered: bool = False) -> Column:
    cells = np.ascontiguousarray(codes, np.int32)
    return {"Name": name, "Kind": _TEXT, "Cells": cells, "Levels": [label(v) for v in levels], "Ordered": ordered}


def label(value: object) -> str:
    """How a level or a class is spelt in Go."""
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value)
