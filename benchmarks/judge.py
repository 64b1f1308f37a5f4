"""How often the judge says `better`, on forecasters whose true skill is known."""

from functools import partial
from typing import Any

import numpy as np
from scipy.signal import lfilter

from pastcast.arrays import Array
from pastcast.formats.manifest import Verdict
from pastcast.judge import hardest, judge

SETS = 500
NULL_CASES: dict[str, dict[str, Any]] = {
    "600 rows": {"rows": 600},
    "60 rows": {"rows": 60},
    "10 correlated series": {"rows": 300, "series": 10},
    "Horizon 48": {"rows": 600, "horizon": 48},
    "Horizon 20, 10 correlated series": {"rows": 400, "horizon": 20, "series": 10},
}
# Too short for blocks of time, so the interval compares series.
SHORT_CASES: dict[str, dict[str, Any]] = {
    f"{rows} rows, horizon {horizon}, {series} series, correlation {correlation}": {
        "rows": rows,
        "horizon": horizon,
        "series": series,
        "correlation": correlation,
    }
    for rows, horizon, series in ((69, 29, 28), (9, 4, 300), (5, 12, 10), (6, 1, 30))
    for correlation in (0, 0.3, 0.84)
}


def share_called(
    verdict: Verdict = "better",
    *,
    rows: int,
    skill: float = 0,
    horizon: int = 1,
    series: int = 1,
    correlation: float = 0.84,
    baselines: int = 1,
) -> float:
    """Each forecaster's error is the same fat-tailed shock plus a lasting mistake of its own."""
    rng = np.random.default_rng(0)

    def overlapping() -> Array:
        shape = (rows + horizon - 1, series)
        shocks = np.sqrt(correlation) * rng.standard_t(5, (shape[0], 1))
        shocks = shocks + np.sqrt(1 - correlation) * rng.standard_t(5, shape)
        totals = np.vstack([np.zeros(series), shocks.cumsum(axis=0)])
        return np.asarray(totals[horizon:] - totals[:-horizon])

    called = 0
    for _ in range(SETS):
        volatility = np.exp(lfilter([0.08], [1, -0.95], rng.normal(size=rows)))[:, None]
        shock = overlapping()
        model, *others = (
            volatility * np.abs(shock + 0.3 * overlapping()) for _ in range(1 + baselines)
        )
        # As in a run: no-change and validation's choice, which are as good as any, and the best.
        met = [(other, 1) for other in others[:2]]
        met += [(min(others, key=np.sum), baselines)] * (baselines > 2)
        compare = partial(judge, losses=(1 - skill) * model, horizon=horizon, baseline="")
        found = hardest(compare(baseline_losses=other, best_of=count) for other, count in met)
        called += found.verdict == verdict
    return called / SETS


def main() -> None:
    print(f"| Case, {SETS} sets each | Called better with no skill | With a skill of 20% |")
    print("|---|--:|--:|")
    equals: dict[str, Any] = {"rows": 600, "baselines": 7}
    for name, case in (NULL_CASES | {"600 rows, 7 baselines": equals} | SHORT_CASES).items():
        shares = (f"{share_called(**case, skill=skill):.1%}" for skill in (0, 0.2))
        print(f"| {name} | {' | '.join(shares)} |", flush=True)
    for name, case in {"7 baselines": equals, "60 rows": {"rows": 60}}.items():
        print(f"\nWith no skill and {name}, called worse: {share_called('worse', **case):.1%}")


if __name__ == "__main__":
    main()
