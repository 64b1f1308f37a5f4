"""How often the judge says `better`, on forecasters whose true skill is known."""

import numpy as np
from scipy.signal import lfilter

from pastcast.arrays import Array
from pastcast.judge import judge, totals_by_time

SETS = 500
NULL_CASES: dict[str, dict[str, int]] = {
    "600 rows": {"rows": 600},
    "60 rows": {"rows": 60},
    "10 correlated instruments": {"rows": 300, "instruments": 10},
    "horizon 48": {"rows": 600, "horizon": 48},
    "horizon 20, 10 correlated instruments": {"rows": 400, "horizon": 20, "instruments": 10},
}


def share_better(*, rows: int, skill: float, horizon: int = 1, instruments: int = 1) -> float:
    """Each forecaster's error is the same fat-tailed shock plus a lasting mistake of its own."""
    rng = np.random.default_rng(0)
    time = np.repeat(np.arange(rows), instruments)

    def overlapping() -> Array:
        shape = (rows + horizon - 1, instruments)
        shocks = 0.9 * rng.standard_t(5, (shape[0], 1)) + 0.4 * rng.standard_t(5, shape)
        return np.asarray(lfilter(np.ones(horizon), 1, shocks, axis=0)[horizon - 1 :])

    better = 0
    for _ in range(SETS):
        volatility = np.exp(lfilter([0.08], [1, -0.95], rng.normal(size=rows)))[:, None]
        shock = overlapping()
        own, baseline = (
            totals_by_time((volatility * np.abs(shock + 0.3 * overlapping())).ravel(), time=time)
            for _ in range(2)
        )
        found = judge(
            losses=(1 - skill) * own, baseline_losses=baseline, horizon=horizon, baseline=""
        )
        better += found.verdict == "better"
    return better / SETS


def main() -> None:
    print(f"| Case, {SETS} sets each | True skill | Called better |\n|---|---|---|")
    for name, case in NULL_CASES.items():
        print(f"| {name} | 0 | {share_better(**case, skill=0):.1%} |")
    print(f"| 600 rows | 10% | {share_better(rows=600, skill=0.1):.1%} |")


if __name__ == "__main__":
    main()
