"""Names what the evidence shows. A pattern is one function and one entry in `FAULTS`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pastcast.arrays import Array
from pastcast.formats.manifest import Evaluation, Pattern, Skill, Split
from pastcast.judge import judge, totals_by_time
from pastcast.trainer.evaluation.diagnosis import leaks
from pastcast.trainer.evaluation.diagnosis.errors import Errors
from pastcast.trainer.evaluation.diagnosis.groups import enough_times, period_name, periods
from pastcast.trainer.evaluation.diagnosis.learning import Learning, percent_above
from pastcast.trainer.task.task import Task

SEVERAL_EPOCHS = 3
# In percent: the fall in training loss, the rise in validation loss, the gap beyond a constant's.
LEAST_FALL, LEAST_RISE, LEAST_EXCESS_GAP = 5, 5, 10
CONSTANT = 0.005  # of the labels' spread
HEAVY_PENALTY = 10  # in percent of the loss
CLEARLY_WORSE = -0.03  # a skill
HARDER = 1.5  # times the training error
APART = 0.1  # in skill, from every other series
IMPLAUSIBLE_SKILL, NO_MEMORY = 0.5, 0.2


@dataclass(frozen=True)
class Evidence:
    learning: Learning
    errors: dict[Split, Errors]
    validation: Evaluation

    @property
    def task(self) -> Task:
        return self.learning.task

    @property
    def baseline(self) -> str:
        return self.validation.skill.baseline

    def means(self, errors: Errors, of: str) -> Array:
        """[series]; NaN where a series has too few rows to judge."""
        count = len(self.task.history.names)
        rows = np.bincount(errors.series, minlength=count)
        enough = enough_times(rows, self.task.validation.overlap)
        return np.where(enough, errors.by_series(of, count=count), np.nan)

    def growth(self, errors: Errors, of: str) -> Array:
        """[series]: an error as a multiple of the same error in training."""
        usual = self.errors["train"].by_series(of, count=len(self.task.history.names))
        return np.asarray(self.means(errors, of) / np.where(usual > 0, usual, np.nan))


def find_patterns(evidence: Evidence) -> list[Pattern]:
    found = [pattern for fault in FAULTS if (pattern := fault(evidence))]
    return found or _no_signal(evidence)


def _skill(evidence: Evidence, errors: Errors, of: str) -> Skill:
    """Against no-change."""
    return judge(
        losses=totals_by_time(getattr(errors, of), time=errors.time),
        baseline_losses=totals_by_time(errors.no_change, time=errors.time),
        horizon=evidence.task.validation.overlap,
        baseline="no-change",
    )


def _evaluation_mistake(evidence: Evidence) -> Pattern | None:
    name, errors = "evaluation-mistake", evidence.errors["validation"]
    if leak := leaks.column_with_the_label(evidence.learning.dataset):
        column, target, correlation = leak
        return Pattern(
            name=name,
            evidence=f"The column {column} seems to hold the label: on training rows its rank "
            f"correlation with what {target} does next is {correlation:.3f}.",
            next_step=f"Check that {column} is known at its own row's time. If not, take it out "
            "of the file or of forecast.features.",
        )
    error, no_change = min(errors.network.sum(), errors.baseline.sum()), errors.no_change.sum()
    if error >= (1 - IMPLAUSIBLE_SKILL) * no_change:
        return None
    if (memory := leaks.memory_of_changes(evidence.learning.dataset)) >= NO_MEMORY:
        return None
    return Pattern(
        name=name,
        evidence=f"The best forecast's validation error is {1 - error / no_change:.0%} below that "
        "of no-change. That is implausible for a series whose changes hardly follow its past: "
        f"their strongest correlation with an earlier change is {memory:.2f}.",
        next_step="Check that the inputs that matter most are known at their own row's time.",
    )


def _overfitting(evidence: Evidence) -> Pattern | None:
    learning = evidence.learning
    if not (history := learning.summary.history):
        return None
    turn = int(np.argmin([epoch.validation_loss for epoch in history]))
    best, last, later = history[turn], history[-1], history[turn + 1 :]
    if len(later) < SEVERAL_EPOCHS:
        return None
    fall = -percent_above(last.train_loss, best.train_loss)
    rises = [percent_above(epoch.validation_loss, best.validation_loss) for epoch in later]
    gap = percent_above(last.validation_loss, last.train_loss)
    if (
        fall < LEAST_FALL
        or np.median(rises[-SEVERAL_EPOCHS:]) < LEAST_RISE
        or gap < learning.baseline_gap + LEAST_EXCESS_GAP
    ):
        return None
    return Pattern(
        name="overfitting",
        evidence=f"In the {len(later)} epochs after epoch {turn + 1}, training loss fell "
        f"{fall:.1f}% while validation loss rose {rises[-1]:.1f}%. The gap reached {gap:+z.1f}%, "
        f"where a constant output's is {learning.baseline_gap:+z.1f}%.",
        next_step="Use more L2, or less capacity: raise the model's l2, or lower its units.",
    )


def _too_simple(evidence: Evidence) -> Pattern | None:
    """Underfitting needs proof that there was more to learn. A collapse under L2 does not."""
    learning, training = evidence.learning, evidence.errors["train"]
    facts, skill = [], evidence.validation.skill
    collapsed = learning.variation < CONSTANT and learning.penalty_share > 0
    if collapsed:
        facts.append(
            f"Under its L2 penalty the output is all but constant: it varies by "
            f"{learning.variation:.2%} of the labels' spread, whatever the input."
        )
    excess = percent_above(training.network.sum(), training.baseline.sum())
    behind = (
        skill.verdict == "worse"
        and (skill.value or -1) < CLEARLY_WORSE
        and excess > -100 * CLEARLY_WORSE
        and not _overfitting(evidence)
    )
    if behind:
        facts.append(
            f"Even on training rows its error is {excess:.0f}% above that of {evidence.baseline}, "
            "and it loses on validation rows too."
        )
    if not facts:
        return None
    return Pattern(
        name="underfitting" if behind else "constant-output",
        evidence=" ".join(facts),
        next_step=_more_freedom(evidence, collapsed=collapsed),
    )


def _more_freedom(evidence: Evidence, *, collapsed: bool) -> str:
    learning, plan = evidence.learning, evidence.task.plan
    record = learning.summary
    if collapsed or learning.penalty_share > HEAVY_PENALTY:
        return "Use less L2: divide the model's l2 settings by 10 or more."
    of_levels = plan.correlates_changes and not learning.dataset.signals.transform.from_last_value
    if record.imported:
        return "Check its scaler. If that is right, train it on changes in place of levels."
    if evidence.baseline in ("no-change", "drift") and of_levels:
        return 'Forecast changes in place of levels: set forecast.transform = "difference".'
    if record.best_epoch == len(record.history):
        return "It was still improving: raise train.epochs, or the model's learning_rate."
    return "Give it more capacity: raise the model's units."


def _shifted_period(evidence: Evidence) -> Pattern | None:
    validation, clock = evidence.errors["validation"], evidence.task.layout.clock
    whole = (period_name(validation.time, clock), np.ones(len(validation.time), bool))
    hard = []
    for name, rows in [whole, *periods(validation.time, clock)]:
        part = validation.where(rows)
        growth = np.array([evidence.growth(part, of) for of in ("network", "baseline")])
        growth = growth[:, np.isfinite(growth).all(axis=0)]
        if growth.size and growth.min() >= HARDER:
            hard.append((growth.min(), name, growth))
    if not hard:
        return None
    # The whole period is named, unless a part of it is much harder.
    _, name, growth = max(hard, key=lambda part: part[0] * (HARDER if part[1] == whole[0] else 1))
    network, baseline = np.median(growth, axis=1)
    every = f" All {growth.shape[1]} instruments weaken." if growth.shape[1] > 1 else ""
    return Pattern(
        name="shifted-period",
        evidence=f"In validation, {name}, the network's error is {network:.1f} times its training "
        f"error, and that of {evidence.baseline} is {baseline:.1f} times its own.{every} "
        "The period is harder, whatever the model.",
        next_step="Judge by skill and not by error, and see other periods with pastcast backtest.",
    )


def _failing_series(evidence: Evidence) -> Pattern | None:
    found = _without_skill(evidence) or _grown_apart(evidence)
    if found is None:
        return None
    name = evidence.task.history.names[found[0]]
    return Pattern(
        name="failing-instrument",
        evidence=f"On validation rows of {name}, {found[1]}.",
        next_step=f"Check {name} with pastcast audit, and if its data is sound, model it apart.",
    )


def _without_skill(evidence: Evidence) -> tuple[int, str] | None:
    errors = evidence.errors["validation"]
    no_change = evidence.means(errors, "no_change")
    skills = 1 - evidence.means(errors, "network") / np.where(no_change > 0, no_change, np.nan)
    if np.isfinite(skills).sum() < 2:
        return None
    worst, second = np.argsort(skills)[:2]
    skill = _skill(evidence, errors.where(errors.series == worst), "network")
    beyond_chance = skill.high is not None and skill.high < skills[second]
    if skill.verdict == "better" or skills[worst] > skills[second] - APART or not beyond_chance:
        return None
    return int(worst), (
        f"skill against no-change is {skills[worst]:+z.0%}, while every other instrument's is at "
        f"least {skills[second]:+z.0%}"
    )


def _grown_apart(evidence: Evidence) -> tuple[int, str] | None:
    growth = evidence.growth(evidence.errors["validation"], "network")
    if np.isfinite(growth).sum() < 2:
        return None
    worst, second = np.argsort(-growth)[:2]
    if growth[worst] < 2 * max(growth[second], 1):
        return None
    return int(worst), (
        f"the error is {growth[worst]:.1f} times its training error, while no other instrument's "
        f"is above {growth[second]:.1f} times its own"
    )


def _no_signal(evidence: Evidence) -> list[Pattern]:
    """Not a fault: the usual result for prices."""
    skills = (_skill(evidence, evidence.errors["validation"], of) for of in ("network", "baseline"))
    if evidence.validation.skill.low is None or any(x.verdict == "better" for x in skills):
        return []
    facts = "On validation rows neither this network nor any baseline beats no-change beyond chance"
    learning = evidence.learning
    if (
        (history := learning.summary.history)
        and history[-1].train_loss < history[0].train_loss
        and history[-1].validation_loss > learning.chosen.validation_loss
    ):
        facts += ", and further epochs only fitted noise"
    step = "Add inputs that could lead the target, with forecast.extra_features."
    bands = evidence.validation.quantile_skill
    if bands and bands.verdict == "better":
        step = f"Use the bands, which beat those of {bands.baseline}, and not the point forecast."
    evidence_text = f"{facts}. For market prices, that is the usual result."
    return [Pattern(name="no-signal", evidence=evidence_text, next_step=step)]


FAULTS: list[Callable[[Evidence], Pattern | None]] = [
    _evaluation_mistake,
    _overfitting,
    _too_simple,
    _shifted_period,
    _failing_series,
]
