"""The rows of a sweep, as a table, a CSV file and a plot."""

import csv
import dataclasses
import io
from collections.abc import Sequence
from xml.etree import ElementTree

from ._error import Error
from ._report import Report

_SETTINGS = ("device", "grid", "chips", "batch")
_FROM_THE_REPORT = ("device_seconds", "roofline_seconds", "peak_dram_bytes", "peak_l1_bytes",
                    "ethernet_bytes")


@dataclasses.dataclass(frozen=True)
class Row:
    """One combination. It has a report or an error, and its times are simulated."""

    device: str | None
    grid: str | None
    chips: int | None
    batch: int | None
    note: str
    report: Report | None = None
    error: Error | None = None

    @property
    def device_seconds(self) -> float | None:
        return self.report.device_seconds if self.report else None

    @property
    def items_per_second(self) -> float | None:
        return self.batch / self.device_seconds if self.batch and self.device_seconds else None


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _time(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return f"{seconds * scale:.4g} {unit}"


def _cells(row: Row) -> dict[str, str]:
    cells = {name: _printable(str(getattr(row, name) or "")) for name in _SETTINGS}
    seconds, report = row.device_seconds, row.report
    return cells | {
        "simulated time": _time(seconds) if seconds is not None else "",
        "items/s": f"{row.items_per_second:,.1f}" if row.items_per_second else "",
        "of roofline": f"{report.roofline_seconds / seconds:.1%}" if report and seconds else "",
        "DRAM per chip": f"{report.peak_dram_bytes / 2**20:,.1f} MiB" if report else "",
        "note": _printable(row.note)}


def as_table(rows: Sequence[Row]) -> str:
    body = [_cells(row) for row in rows]
    widths = {name: max(len(name), *(len(cells[name]) for cells in body))
              for name in body[0] if any(cells[name] for cells in body)}
    forms = {name: f"{'<' if name in ('device', 'note') else '>'}{width}"
             for name, width in widths.items()}
    return "\n".join("  ".join(format(cells[name], form) for name, form in forms.items()).rstrip()
                     for cells in [{name: name for name in forms}, *body])


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts as a formula does."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def as_csv(rows: Sequence[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*_SETTINGS, *_FROM_THE_REPORT, "items_per_second", "note"])
    for row in rows:
        writer.writerow(map(_inert, [
            *(getattr(row, name) for name in _SETTINGS),
            *(row.report[name] if row.report else None for name in _FROM_THE_REPORT),
            row.items_per_second, row.note]))
    return text.getvalue()


def _labels(rows: Sequence[Row]) -> list[str]:
    """Each names the settings that differ between the rows."""
    forms = {"device": "{}", "grid": "{}", "chips": "chips {}", "batch": "batch {}"}
    varied = [name for name in _SETTINGS if len({getattr(row, name) for row in rows}) > 1]
    return [_printable(", ".join(forms[name].format(getattr(row, name))
                                 for name in varied or _SETTINGS if getattr(row, name)))
            for row in rows]


def as_svg(rows: Sequence[Row]) -> str:
    """A bar for each row: its throughput if batches are swept, and else its time."""
    line, letter, longest_bar, margin = 24, 7.3, 420, 12
    by_rate = any(row.batch for row in rows)
    figures = [row.items_per_second if by_rate else row.device_seconds for row in rows]
    most = max((figure for figure in figures if figure), default=1)
    best = most if by_rate else min((figure for figure in figures if figure), default=1)
    labels = _labels(rows)
    left = 2 * margin + letter * max(map(len, labels))
    width, height = left + longest_bar + 12 * letter + margin, line * (len(rows) + 1) + 2 * margin
    title = "Simulated items each second" if by_rate else "Simulated time of one run"
    plot = ElementTree.Element("svg", {
        "xmlns": "http://www.w3.org/2000/svg", "width": f"{width:.0f}", "height": str(height),
        "font-family": "monospace", "font-size": "12", "role": "img", "aria-label": title})

    def add(tag: str, text: str = "", **attributes: object) -> None:
        ElementTree.SubElement(plot, tag, {name.replace("_", "-"): str(value)
                                           for name, value in attributes.items()}).text = text

    add("rect", width="100%", height="100%", fill="white")
    add("text", title, x=round(left), y=margin + line // 2, font_weight="bold")
    for number, (label, figure) in enumerate(zip(labels, figures), start=1):
        top, length = margin + number * line, round(longest_bar * (figure or 0) / most)
        add("text", label, x=round(left - margin), y=top + 13, text_anchor="end")
        add("rect", x=round(left), y=top, width=length, height=line - 6,
            fill="#1a7f4b" if figure == best else "#6b8fc7")
        said = "no time" if figure is None else f"{figure:,.1f}" if by_rate else _time(figure)
        add("text", said, x=round(left + length + 6), y=top + 13)
    return ElementTree.tostring(plot, encoding="unicode") + "\n"
