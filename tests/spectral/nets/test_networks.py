import subprocess
import sys
from dataclasses import replace

import ndonnx
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch

import nutrispec
from nutrispec.datasets.nir_simulation import simulate_foods
from nutrispec.errors import InputError

NETWORKS = ("uncertainty-mlp", "mlp", "cnn1d", "multimodal")
NUTRIENTS = ["energy_kcal", "carbohydrate_g", "protein_g", "fat_g"]


@pytest.fixture(scope="module")
def foods():
    foods = simulate_foods(260)
    return replace(foods, values=foods.values[:, ::6], axis=foods.axis[::6])[np.argsort(np.arange(260) % 13)]


def train(samples, method="uncertainty-mlp", seed=0, targets=NUTRIENTS, **options):
    options = {"hidden": (32,), "members": 2, "epochs": 30} | options
    return nutrispec.train(samples, method=method, targets=targets, group="food", seed=seed, options=options)


@pytest.fixture(scope="module")
def models(foods):
    return {name: train(foods[:200], name) for name in NETWORKS}


@pytest.mark.parametrize("name", NETWORKS)
def test_each_learns_new_foods_with_honest_intervals(models, foods, name):
    result, truth = models[name].predict(foods[200:], show_rejected=True), foods[200:].table
    for nutrient in NUTRIENTS:
        wanted = truth[nutrient].astype(float)
        assert np.sqrt(np.mean((result[nutrient] - wanted) ** 2)) < 0.5 * wanted.std()
        assert wanted.between(result[f"{nutrient}_low"], result[f"{nutrient}_high"]).mean() > 0.75


@pytest.mark.parametrize("name", ["uncertainty-mlp", "cnn1d", "multimodal"])
def test_each_traces_to_one_graph(models, foods, name):
    argument = ndonnx.argument(shape=("rows", len(foods.axis)), dtype=ndonnx.float64)
    traced, wanted = (models[name].predictor.estimate(x) for x in (argument, foods.values))
    fields = [field for field in ("value", "spread", "doubt") if getattr(wanted, field) is not None]
    graph = ndonnx.build({"x": argument}, {field: getattr(traced, field) for field in fields})
    outputs = onnxruntime.InferenceSession(graph.SerializeToString()).run(fields, {"x": foods.values})
    for field, output in zip(fields, outputs, strict=True):
        np.testing.assert_allclose(output, getattr(wanted, field), atol=1e-3)


def test_saved_models_predict_alike_without_pytorch(models, foods, tmp_path):
    for name, model in models.items():
        model.save(tmp_path / f"{name}.nsm")
        pd.testing.assert_frame_equal(
            nutrispec.load(tmp_path / f"{name}.nsm").predict(foods), model.predict(foods)
        )
    script = (
        "import sys, nutrispec\n"
        "sys.modules.update(torch=None, onnx=None, sklearn=None)\n"
        "print([nutrispec.load(path).method for path in sys.argv[1:]])"  # loading predicts a stored scan
    )
    paths = [tmp_path / f"{name}.nsm" for name in NETWORKS]
    done = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True)
    assert done.stdout.strip() == str(list(NETWORKS)), done.stderr


def test_u_is_shown_and_comes_from_independent_outputs(models, foods):
    result = models["uncertainty-mlp"].predict(foods, show_rejected=True)
    result = result[(result[NUTRIENTS] > 0).all(axis=1) & (result[NUTRIENTS[1:]] < 100).all(axis=1)]
    implied = 4 * result.carbohydrate_g + 4 * result.protein_g + 9 * result.fat_g
    wanted = abs(result.energy_kcal - implied) / ((result.energy_kcal + implied) / 2)
    np.testing.assert_allclose(result.energy_mismatch, wanted)
    assert wanted.median() > 1e-4


def test_a_fixed_threshold_rejects_on_u(foods):
    result = train(foods, threshold=0.02).predict(foods)
    over = result.energy_mismatch > 0.02
    assert over.any() and not result.accepted[over].any() and result.fat_g[over].isna().all()
    assert result.reason[over].str.contains("U is over").any()
    assert not result.reason[~over].str.contains("U is over").any()


@pytest.mark.parametrize("name", ["uncertainty-mlp", "multimodal"])
def test_an_acceptance_rate_sets_the_threshold(foods, name):
    model = train(foods, name, acceptance=0.7)
    held_out, own = model.record.outcome.assessment, model.assess(foods.values)
    assert min(np.mean(held_out.doubt <= 1), np.mean(own.doubt <= 1)) == pytest.approx(0.7, abs=0.01)


def test_the_default_threshold_says_where_it_came_from(models):
    assert "sweep" in models["uncertainty-mlp"].record.details[-1]


def test_faulty_scans_are_rejected_whatever_u_says(models, foods):
    def accepted(values):
        return models["uncertainty-mlp"].predict(replace(foods, values=values)).accepted.sum()

    assert accepted(foods.values * 1e30) == 0
    assert accepted(10**-foods.values) <= 2  # a nearly flat food looks much the same upside down


def test_reconstruction_error_notices_a_spike(models, foods):
    spiked = foods.values + 0.2 * (np.arange(len(foods.axis)) == 20)
    assert (models["multimodal"].assess(spiked).doubt > 1).mean() > 0.9


def test_the_loss_alone_sets_the_proposed_network_apart(models, foods):
    def values(model):
        return model.assess(foods.values).value

    np.testing.assert_allclose(values(train(foods[:200], alpha=0, beta=0)), values(models["mlp"]), atol=1e-3)
    plain, pressed = (models[name].predict(foods).energy_mismatch for name in ("mlp", "uncertainty-mlp"))
    assert pressed.median() < 0.8 * plain.median()


def test_the_seed_decides_and_pytorchs_own_generator_is_untouched(models, foods):
    state = torch.get_rng_state()
    same, other = (train(foods[:200], seed=seed).predict(foods) for seed in (0, 1))
    assert same.equals(models["uncertainty-mlp"].predict(foods)) and not other.equals(same)
    assert torch.equal(state, torch.get_rng_state())


def test_held_out_rows_have_no_twin_in_training(foods):
    noise = np.random.default_rng(0).uniform(1, 9, 60).astype(str)
    twins = replace(foods[:60], table=foods[:60].table.assign(fat_g=noise))[np.repeat(np.arange(60), 2)]
    outcome = train(twins, "mlp", targets=["fat_g"], epochs=150).record.outcome
    assert np.corrcoef(outcome.assessment.value[:, 0], outcome.references.values[:, 0])[0, 1] < 0.35


def test_missing_lab_values_and_kilojoules(foods):
    table = foods.table.assign(energy_kj=(foods.table.energy_kcal.astype(float) * 4.184).astype(str))
    table.loc[::3, "protein_g"] = ""
    result = train(replace(foods, table=table), targets=["energy_kj", *NUTRIENTS[1:]]).predict(foods)
    assert result.energy_mismatch.median() < 0.05
    assert result.protein_g.corr(foods.table.protein_g.astype(float)) > 0.9


def test_a_missing_nutrient_is_named(foods):
    table = foods.table.drop(columns="protein_g")
    with pytest.raises(InputError, match="'protein': 'COLUMN'"):
        train(replace(foods, table=table), targets=["carbohydrate_g", "fat_g"])


@pytest.mark.parametrize("options", [{"learning_rate": 50}, {"learning_rate": 1e4, "weight_decay": 0}])
def test_a_diverged_training_is_an_error(foods, options):
    with pytest.raises(InputError, match="diverged"):
        train(foods, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"hidden": "0"},
        {"members": 0},
        {"epochs": 0},
        {"alpha": -1},
        {"beta": "nan"},
        {"acceptance": 72},
        {"threshold": 0.3, "acceptance": 0.7},
    ],
)
def test_bad_options_are_named(foods, options):
    with pytest.raises(InputError, match=f"options? {next(iter(options))}"):
        train(foods, **options)
