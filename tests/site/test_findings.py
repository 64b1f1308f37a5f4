"""The diagnosis, the breakdown and the studies reach the page."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from pastcast.clock import MONTH, Clock
from pastcast.exporter.bundle.folder import Bundle
from pastcast.exporter.site import build_site, words
from pastcast.exporter.site.diagram import tiers
from pastcast.formats import studies
from pastcast.formats.manifest import Diagnosis, Group, Importance, Pattern, Scope, Skill
from pastcast.trainer.evaluation.diagnosis.groups import period_name
from tests.site.pages import rebuild, store_changes


def write_studies(out, subject):
    skill = Skill(baseline="drift", value=0.123, low=0.02, high=0.2, verdict="better")
    scores = studies.FoldScores(
        count=9,
        weight=9,
        mae=1,
        baseline_mae=2,
        rmse=3,
        coverage=0.9,
        skill=skill,
        quantile_skill=None,
    )
    periods = studies.FoldPeriods(
        train_start="2020-01-01",
        validation_start="2020-06-01",
        scored_start="2020-09-01",
        scored_end="2021-01-01",
    )
    models = {"lstm": scores}
    fold = studies.Fold(number=1, periods=periods, held_out=["BBB"], headline="lstm", models=models)
    source = {"subject": subject, "command": "pastcast"}
    backtest = studies.Backtest(**source, mode="sliding", folds=[fold], pooled=models)
    studies.write_study(out, backtest)

    measures = studies.Measures(score=0.9876, skill=0, gap=5, baseline_gap=4, penalty_share=1)
    trials = [
        studies.Trial(number=1, settings={"train.seed": 3}, mean=measures, seeds=[measures]),
        studies.Trial(number=2, settings={"kind": f"{out}/net.py:make"}, error=f"{out} is full"),
    ]
    sweep = studies.Sweep(
        **source,
        on="folds",
        metric="mae",
        count=9,
        baseline="drift",
        baseline_score=1,
        trials=trials,
    )
    studies.write_study(out, sweep, winner="")


def test_findings_and_studies_are_shown(copy, visit):
    bundle = Bundle.open(copy)
    run = bundle.contents.manifest
    run.looks = 4
    run.networks["lstm"].diagnosis = Diagnosis(
        gap=32,
        baseline_gap=5.2,
        penalty_share=7,
        patterns=[Pattern(name="shifted-period", evidence="All weaken.", next_step="Wait.")],
        features=[Importance(name="volume", loss_increase=1.25)],
        window_parts=[Importance(name="latest", loss_increase=0)],
    )
    flat = {"count": 3, "weight": 3, "mae": 0, "baseline_mae": 0, "skill": None, "pearson": None}
    run.groups = {"test": [Group(by="period", name="2023", caution="too flat", **flat)]}
    store_changes(bundle)
    write_studies(copy, studies.Subject.of(run))

    assert str(copy) not in (build_site(copy) / "index.html").read_text(encoding="utf-8")
    site = visit(copy).open(ready=False)
    for section, texts in {
        "looks": ["4 configurations have"],
        "learning": ["+32.0%", "+5.2%", "Shifted period. All weaken. Next step: Wait.", "+1.25%"],
        "breakdown": ["2023 too flat to trust"],
        "backtest": ["From 1 Sep 2020", "on BBB", "+12.3%", "Pooled better"],
        "sweep": ["1. train.seed = 3", "0.9876", "2. kind = net.py:make", "failed"],
    }.items():
        for text in texts:
            expect(site[section]).to_contain_text(text)


@pytest.mark.parametrize(
    ("shrinkage", "text"),
    [([0.001], "next to nothing"), ([0.2, 0.65], "20% to 65% of the move"), ([1], None)],
)
def test_the_page_says_how_much_of_the_networks_move_is_kept(shrinkage, text, copy):
    bundle = Bundle.open(copy)
    run = bundle.contents.manifest
    run.networks[run.headline].shrinkage = shrinkage
    store_changes(bundle)
    page = (build_site(copy) / "index.html").read_text(encoding="utf-8")
    assert text in page if text else "only as far as validation" not in page


def test_the_diagram_keeps_every_parameter_and_folds_the_plumbing(built):
    network = Bundle.open(built).contents.manifest.networks["mlp"]
    boxes = [box for tier in tiers(network.layers) for branch in tier for box in branch.boxes]
    assert sum(box[-1].parameters for box in boxes) == network.parameters
    assert sorted(x.name for box in boxes for x in box) == sorted(x.name for x in network.layers)
    assert len(boxes) < len(network.layers)


def test_the_diagram_puts_branches_side_by_side():
    import keras

    from pastcast.conversion.networks import summarise

    rows = keras.Input((4,))
    left, right = (
        keras.layers.Dense(3, name="left")(rows),
        keras.layers.Dense(3, name="right")(rows),
    )
    joined = keras.layers.Dense(1, name="joined")(keras.layers.ReLU(name="bent")(left) + right)
    _, middle, (last,) = tiers(summarise(keras.Model(rows, joined)))
    assert sorted([x.name for x in branch.layers] for branch in middle) == [
        ["left", "bent"],
        ["right"],
    ]
    assert (last.layers[0].name, last.sources) == ("joined", [2, 3])


def test_a_backtest_of_other_settings_is_not_shown_as_this_models(copy):
    run = Bundle.open(copy).contents.manifest
    write_studies(copy, studies.Subject.of(run))
    backtest = studies.read_study(copy, studies.Backtest)
    for settings, title in {run.settings: "Does it hold", "other": "A backtest of other"}.items():
        studies.write_study(copy, backtest.model_copy(update={"settings": settings}))
        page = (build_site(copy) / "index.html").read_text(encoding="utf-8")
        assert f'id="backtest-title">{title}' in page


def test_studies_of_other_data_are_left_out(copy):
    write_studies(
        copy, studies.Subject(fingerprint="other", targets=["close"], test_start=0, horizon=3)
    )
    page = (build_site(copy) / "index.html").read_text(encoding="utf-8")
    assert 'id="backtest"' not in page
    assert 'id="sweep"' not in page


def test_the_page_says_what_was_really_scored(copy):
    run = Bundle.open(copy).contents.manifest
    first = run.scope.first
    scope = Scope(
        first=first, last=first, origins=9, rows=108, rows_in_period=290, unscored=["BBB"]
    )
    plan = run.plan.model_copy(update={"known": ["temperature"]})
    page = (rebuild(copy, scope=scope, plan=plan) / "site/index.html").read_text(encoding="utf-8")
    for text in (
        "Forecasting close of AAA,",
        f"Tested on {words.day(run.clock, first)}.",
        "Only 108 of the test period&#39;s 290 rows",
        "and BBB could not",
        "temperature as known ahead",
    ):
        assert text in page
    assert "one time in every 5" in words.caveats(run.model_copy(update={"scored_every": 5}))[0]


def test_periods_are_named_as_the_clock_counts():
    micros = pd.to_datetime(["2020-01-31", "2020-07-31"]).as_unit("us").asi8
    clocks = (Clock(kind="continuous", step=n * MONTH, months=n) for n in (1, 3, 12))
    names = [period_name(micros, clock) for clock in clocks]
    assert names == ["Jan 2020 to Jul 2020", "Q1 2020 to Q3 2020", "2020"]
    twice = Clock(kind="continuous", step=MONTH // 2, month_days=(15, 31))
    assert [words.steps(twice, count) for count in (3, 4)] == ["3 half-months", "2 months"]
