"""Why a network does as it does. `docs/diagnosis.md` states the rules.

learning      the losses at the chosen epoch, beside those of a constant output
errors        a network's and the baseline's errors, on training and validation rows
patterns      what those show, with the evidence and a next step
leaks         signs that the outcome has reached the inputs
importance    which inputs and which parts of the window matter
groups        scores by period, instrument and target
"""

from pastcast.config import Config
from pastcast.formats.manifest import Diagnosis
from pastcast.trainer.diagnosis.errors import TrainingBaseline, compare_errors
from pastcast.trainer.diagnosis.groups import break_down
from pastcast.trainer.diagnosis.importance import input_importance, window_importance
from pastcast.trainer.diagnosis.learning import Learning
from pastcast.trainer.diagnosis.patterns import Evidence, find_patterns
from pastcast.trainer.experiment import Experiment

__all__ = ["break_down", "diagnose"]


def diagnose(experiment: Experiment, config: Config) -> dict[str, Diagnosis]:
    """For each network. It reads training and validation rows alone."""
    learnt = {
        name: Learning.of(network, config.train) for name, network in experiment.networks.items()
    }
    baseline = TrainingBaseline.of(experiment, [own.origins["train"] for own in learnt.values()])
    validation = experiment.evaluate(experiment.validation)
    diagnoses = {}
    for name, learning in learnt.items():
        errors = compare_errors(experiment, learning, baseline)
        evidence = Evidence(learning, errors, validation[name])
        diagnoses[name] = Diagnosis(
            gap=learning.gap,
            baseline_gap=learning.baseline_gap,
            penalty_share=learning.penalty_share,
            patterns=find_patterns(evidence),
            features=input_importance(learning),
            window_parts=window_importance(learning),
        )
    return diagnoses
