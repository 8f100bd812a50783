"""A question for each row of a table, from a template such as "Cafés near {name}"."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, time
from decimal import Decimal
from string import Formatter
from typing import Any

from ..arguments import did_you_mean
from ..errors import UsageError
from .positions import positions_in
from .questions import RowQuestion, limited, rows_in

_EXAMPLE = 'Name columns in braces, as in "Cafés near {name}", and write a brace itself as {{ or }}.'
_MISSING = {"nan", "nat", "<na>"}  # how the missing values of NumPy, pandas and decimal print


def filled(table: object, template: str) -> list[RowQuestion]:
    """Each row's question. Whatever is wrong with the template is raised here, before any is asked."""
    used = _fields_in(template)
    columns = _Columns(table)
    positions, are_from_geometry = positions_in(table, columns, are_needed="lat" in used or "lng" in used)
    origins = positions or [None] * columns.row_count
    values = {name: columns[name] for name in used if name in columns}
    if positions is not None:
        for axis, name in enumerate(("lng", "lat")):
            if name in used and (are_from_geometry or name not in values):
                # Six decimals are a tenth of a metre, and a projection's noise does not change the question.
                values[name] = [origin and round(origin[axis], 6) + 0.0 for origin in origins]
    for name in used:
        if name not in values and (columns or columns.row_count):  # an empty list names no columns
            advice = did_you_mean(name, columns) or f"Its columns are: {', '.join(columns)}."
            raise UsageError(f"The table has no column called {name!r}.", advice)
    return [
        (row._replace(origin=origins[at]), _question(template, {name: values[name][at] for name in used}))
        for at, row in enumerate(rows_in(table, columns.row_count))
    ]


class _Columns(Mapping[str, list[Any]]):
    """The columns of a data frame or of a list of dicts, each read when it is asked for."""

    def __init__(self, table: Any) -> None:
        import narwhals.stable.v1 as narwhals  # only `ask_rows` needs it, so a script does not wait for it

        self._frame = self._index = None
        if hasattr(type(table), "columns"):
            try:
                self._frame = narwhals.from_native(table, eager_only=True)
            except (TypeError, ValueError) as problem:
                advice = "Pass a table that is in memory, with a different name for each column."
                raise UsageError(f"ask_rows cannot read this table: {problem}", advice) from None
            self.row_count = len(limited(range(len(self._frame))))
            self._index = narwhals.maybe_get_index(self._frame)
            levels = [] if self._index is None else [name for name in self._index.names if name is not None]
            names = [*self._frame.columns, *levels]
        else:
            self._dicts = limited(table) if isinstance(table, Iterable) else [table]
            if isinstance(table, Mapping) or not all(isinstance(row, Mapping) for row in self._dicts):
                advice = "Pass a pandas, GeoPandas or polars table, or a list of dicts."
                raise UsageError(f"ask_rows cannot take this {type(table).__name__}.", advice)
            self.row_count = len(self._dicts)
            names = [name for row in self._dicts for name in row]
        self._names = {str(name): name for name in names}

    def __getitem__(self, name: str) -> list[Any]:
        key = self._names[name]
        if self._frame is None:
            return [row.get(key) for row in self._dicts]
        if self._index is not None and key not in self._frame.columns:
            return list(self._index.get_level_values(key))
        return list(self._frame.get_column(key).to_list())

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _fields_in(template: object) -> list[str]:
    if not isinstance(template, str):
        raise UsageError(f"The template must be text, not {type(template).__name__}.", _EXAMPLE)
    try:
        fields = [name for _, name, _, _ in Formatter().parse(template) if name is not None]
    except ValueError as problem:
        raise UsageError(f"The template cannot be read: {problem}.", _EXAMPLE) from None
    if not fields or "" in fields:
        raise UsageError("The template names no column.", _EXAMPLE)
    return fields


def _question(template: str, cells: Mapping[str, object]) -> str | UsageError:
    """A field is a column's whole name, so that "{site.name}" reads a column and never an attribute."""
    if blank := [name for name, value in cells.items() if _is_blank(value)]:
        message = f"Not asked: this row has no value for {', '.join(blank)}."
        return UsageError(message, "Fill it in, or drop the row.", code="blank")
    formatter, parts = Formatter(), []
    for text, name, form, conversion in formatter.parse(template):
        parts.append(text)
        if name is not None:
            try:
                value = formatter.convert_field(cells[name], conversion)
                parts.append(format(value, form) if form else _in_words(value))
            except (TypeError, ValueError) as problem:
                advice = "Correct its format in the template, or the column's type."
                raise UsageError(
                    f"{name} cannot be filled in with {cells[name]!r}: {problem}.", advice
                ) from None
    return "".join(parts)


def _is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or str(value).lower() in _MISSING


def _in_words(value: object) -> str:
    """One blank turns a pandas column of 500 into 500.0, and a date is kept as its midnight."""
    if isinstance(value, float):
        return format(Decimal(f"{value:.15g}"), "f")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)
