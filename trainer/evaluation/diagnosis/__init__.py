"""Why a network does as it does. `docs/diagnosis.md` states the rules.

learning      the losses at the chosen epoch, beside those of a constant output
errors        a network's and the baseline's errors, on training and validation rows
patterns      what those show, with the evidence and a next step
leaks         signs that the outcome has reached the inputs
importance    which inputs and which parts of the window matter
groups        scores by period, series and target
"""

from pastcast.forecasting.forecaster import Forecaster
from pastcast.formats.manifest import Diagnosis, Evaluation
from pastcast.trainer.evaluation.diagnosis.errors import compare_errors
from pastcast.trainer.evaluation.diagnosis.groups import break_down
from pastcast.trainer.evaluation.diagnosis.importance import input_importance, window_importance
from pastcast.trainer.evaluation.diagnosis.learning import Learning
from pastcast.trainer.evaluation.diagnosis.patterns import Evidence, find_patterns

__all__ = ["Learning", "break_down", "diagnose"]


def diagnose(learning: Learning, *, baseline: Forecaster, validation: Evaluation) -> Diagnosis:
    """Of one network. It reads training and validation rows alone."""
    return Diagnosis(
        gap=learning.gap,
        baseline_gap=learning.baseline_gap,
        penalty_share=learning.penalty_share,
        patterns=find_patterns(Evidence(learning, compare_errors(learning, baseline), validation)),
        features=input_importance(learning),
        window_parts=window_importance(learning),
    )
