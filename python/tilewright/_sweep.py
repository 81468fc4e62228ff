"""One model, timed on each of many devices, grids, counts of chips and batch sizes."""

import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from . import _compile, _flags, _sweep_formats
from ._error import Error, refusal
from ._report import Report
from ._sweep_formats import Row

Module = str | bytes | os.PathLike[str]


class Sweep(Sequence[Row]):
    """A row for each combination. It prints as a table, and a notebook shows its plot."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = tuple(rows)

    def to_csv(self) -> str:
        return _sweep_formats.as_csv(self._rows)

    def to_svg(self) -> str:
        return _sweep_formats.as_svg(self._rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the table or the plot, as the name ends in .csv or .svg."""
        file = Path(path)
        make = {".csv": self.to_csv, ".svg": self.to_svg}.get(file.suffix.lower())
        if make is None:
            raise refusal(str(file), "the name tells no format", "end it in .csv or .svg")
        file.write_bytes(make().encode(errors="replace"))

    def __getitem__(self, index: Any) -> Any:
        return self._rows[index]

    def __len__(self) -> int:
        return len(self._rows)

    def __str__(self) -> str:
        return _sweep_formats.as_table(self._rows)

    def _repr_svg_(self) -> str:
        return self.to_svg()


def _caveats(report: Report, chips: int | None) -> Iterator[str]:
    if report.total != "exact":
        yield "the time is unknown" if report.total == "unknown" else "the time is an upper bound"
    if report.host_instructions:
        yield f"without {len(report.host_instructions)} on the host"
    if chips is not None and report.chips != chips:
        yield f"{chips} chips were offered"


def _time(module: Module, flags: str, device: str | None, grid: str | None, chips: int | None,
          batch: int | None) -> Row:
    chosen = {"xla_tensix_device": device, "xla_tensix_grid": grid, "xla_tensix_chips": chips}
    own = _flags.spelt({name: value for name, value in chosen.items() if value is not None})
    try:
        report = _compile.compile(module, compiler_options=[flags, own]).estimate()
    except Error as error:
        return Row(device, grid, chips, batch, note=str(error).splitlines()[0], error=error)
    return Row(device, f"{report.chip['grid_x']}x{report.chip['grid_y']}", report.chips, batch,
               note="; ".join(_caveats(report, chips)), report=report)


def _text_of(lowered: Any) -> Module:
    """JAX's `Lowered` stands for its text."""
    module: Module = lowered.as_text() if hasattr(lowered, "as_text") else lowered
    return module


def sweep(model: Module | Callable[[int], Any] | Any, *, devices: Sequence[str] = (),
          grids: Sequence[str] = (), chips: Sequence[int] = (), batches: Sequence[int] = (),
          compiler_options: _flags.Options | None = None,
          on_row: Callable[[Row], None] | None = None) -> Sweep:
    """Keeps time alone for every combination. One that cannot run is a row that says why.

    Args:
        model: what `tilewright.compile` takes, or what JAX's `lower` gives. With `batches`, a
            function from the batch size to either.
        devices, grids, chips: values of --xla_tensix_device, _grid and _chips.
        compiler_options: for all rows, as in `tilewright.compile`.
        on_row: hears of each row as it is done.
    """
    for name, values in {"devices": devices, "grids": grids}.items():
        if isinstance(values, str):
            raise refusal(name, "it is one string", f"pass a list, such as [{values!r}]")
    if callable(model) != bool(batches):
        raise refusal("batches", "they go with a function that makes the module for each",
                      "pass both, or a module and no batches")
    flags = _flags.spelt(compiler_options)
    rows = []
    for batch in list[int | None](batches) or [None]:
        module = _text_of(model(batch) if callable(model) and batch is not None else model)
        for device, grid, count in itertools.product(list[str | None](devices) or [None],
                                                     list[str | None](grids) or [None],
                                                     list[int | None](chips) or [None]):
            rows.append(_time(module, flags, device, grid, count, batch))
            if on_row is not None:
                on_row(rows[-1])
    errors = [row.error for row in rows if row.error and row.error.code != "RESOURCE_EXHAUSTED"]
    if len(errors) == len(rows):
        raise errors[0]
    return Sweep(rows)
