"""A forecast beside its history, drawn with matplotlib."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from pastcast.errors import UserError, did_you_mean

MOST_PANELS = 8
INK, BLUE = "#333333", "#1f66b0"
BANDS = {"90% band": ("q05", "q95", 0.15), "50% band": ("q25", "q75", 0.3)}
# For ticks of years, months, days and so on. Matplotlib's own name only the last tick's month.
TICKS = {
    "formats": ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%S.%f"],
    "zero_formats": ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M"],
    "show_offset": False,
}


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """So that a notebook shows it, though pyplot and its windows were never started."""
        self.savefig(image := BytesIO(), format="png")
        return image.getvalue()


def plot_forecast(
    history: pd.DataFrame, ahead: pd.DataFrame, *, series: Sequence[str], path: str | Path | None
) -> Figure:
    """A panel for each series and target."""
    names = [series] if isinstance(series, str) else list(map(str, series))
    known = list(ahead["instrument"].unique())
    for name in set(names) - set(known):
        raise UserError(f"There is no forecast for {name}. {did_you_mean(name, known)}")
    keys = ["instrument", "target"]
    chosen = ahead[ahead["instrument"].isin(names or known[:MOST_PANELS])]
    panels = list(chosen.groupby(keys, sort=False))[: None if names else MOST_PANELS]
    figure = _Figure(figsize=(9, 1 + 2.4 * len(panels)), layout="constrained")
    for number, (key, rows) in enumerate(panels, 1):
        axes = figure.add_subplot(len(panels), 1, number)
        _draw(axes, history[(history[keys] == list(key)).all(axis=1)], rows)
        title = ": ".join(key) if len(known) > 1 else key[1]
        axes.set_title(title, loc="left", parse_math=False)
    figure.axes[0].legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False)
    if len(panels) < (count := len(ahead.drop_duplicates(keys))) and not names:
        figure.supxlabel(f"The first {len(panels)} of {count:,} forecasts", fontsize="medium")
    if path is not None:
        _save(figure, Path(path))
    return figure


def _draw(axes: Axes, history: pd.DataFrame, rows: pd.DataFrame) -> None:
    axes.plot(history["time"], history["actual"], color=INK, linewidth=1, label="History")
    # From the last value, so that even one step has a line and a band.
    last = history.tail(1)
    figures = rows.select_dtypes("floating").columns
    joined = pd.concat([last.assign(**dict.fromkeys(figures, last["actual"])), rows])
    axes.plot(joined["time"], joined["forecast"], color=BLUE, label="Forecast")
    for label, (low, high, alpha) in BANDS.items() if rows["q05"].notna().all() else ():
        edges = joined[low], joined[high]
        axes.fill_between(joined["time"], *edges, color=BLUE, alpha=alpha, lw=0, label=label)
    if pd.api.types.is_datetime64_any_dtype(rows["time"]):
        locator = axes.xaxis.get_major_locator()
        formatter = ConciseDateFormatter(locator, tz=rows["time"].dt.tz, **TICKS)
        axes.xaxis.set_major_formatter(formatter)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)


def _save(figure: Figure, path: Path) -> None:
    if path.suffix[1:].lower() not in figure.canvas.get_supported_filetypes():
        raise UserError(f"{path} is no name for a picture. End it in .png, .svg or .pdf.")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=120)
