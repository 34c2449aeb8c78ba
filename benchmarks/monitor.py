"""How soon `monitor` finds a planted bias, how often it raises a false alarm, and how honest `correct` is.

python benchmarks/monitor.py [--cache FOLDER] [milk] [others] [correct]
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from data import DATA

import nutrispec
from nutrispec.workflows.maintain.control_chart import HIGH, LOW, alarm_starts, chart_errors

WITHIN = 20  # samples
CONFIRMING = 20  # samples after an alarm
REAL_BIAS = 0.5  # SEP, over those
SEEDS = 20
STARTS = 10  # for each seed and sign
BATCH = 20  # scans in one call of `predict`
LAST_WEEKS = (2, 4, 6)  # of the milk that trains; the published split has 6
OTHERS = {
    "tecator": "spectrum_group",
    "corn": "sample_id",
    "cereals_perten": "sample_id",
    "cereals_icrisat": "group",
    "forages": "group",
    "rice_kernel_powder": "group",
    "wheat_idrc2016_b": "sample_id",
}


def table_of(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "nir" / f"{name}.csv").drop(columns=["fold", "split"], errors="ignore")


def trained(rows: pd.DataFrame, group: str, path: Path) -> nutrispec.Model:
    if not path.exists():
        nutrispec.train(rows, targets=[name for name in rows if name.endswith("_pct")], group=group).save(
            path
        )
    return nutrispec.load(path)


def milk(cache: Path, last: int) -> tuple[nutrispec.Model, pd.DataFrame]:
    rows = table_of("milk_leuven")
    return trained(rows[rows.week <= last], "cow", cache / f"milk{last}.nsm"), rows[rows.week > last]


def errors_of(model: nutrispec.Model, rows: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Each target's errors in SEP, by id, as they come through a log and `monitor`."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.csv")
        for start in range(0, len(rows), BATCH):
            nutrispec.log_predictions(model, model.predict(rows[start : start + BATCH]), log)
        lab = rows.filter(regex="^sample_id$|_pct$").groupby("sample_id").mean()
        for found in nutrispec.monitor(log, references=lab).charts[model.identity]:
            if found.chart == "lab values":
                yield found.subject, found.points.set_index("id").error / found.figures["expected_sep"]


def unconfirmed(errors: np.ndarray) -> int:
    """Alarms that the next samples, which had no part in raising them, do not bear out."""
    alarms = chart_errors(errors, 1.0).alarm
    count = 0
    for start, name in alarms[alarm_starts(alarms)].items():
        later = errors[start + 1 : start + 1 + CONFIRMING]
        count += not (len(later) and later.mean() * {HIGH: 1, LOW: -1}.get(name, 0) >= REAL_BIAS)
    return count


def measured(orders: list[np.ndarray]) -> dict[str, float]:
    """Alarms are counted with no bias planted. A planted bias is found by an alarm in its own direction."""
    random = np.random.default_rng(0)
    alarms = sum(alarm_starts(chart_errors(errors, 1.0).alarm).sum() for errors in orders)
    delays = []
    acted = []
    for errors in orders:
        for start in random.integers(0, len(errors) - WITHIN + 1, STARTS * SEEDS // len(orders)):
            for bias, name in ((1, HIGH), (-1, LOW)):
                planted = np.r_[errors[:start], errors[start : start + WITHIN] + bias]
                found = chart_errors(planted, 1.0).alarm.to_numpy()[start:]
                delays.append(np.argmax(found == name) + 1 if (found == name).any() else np.inf)
                acted.append((found != "").any())
    return {
        "samples": len(orders[0]),
        "bias": np.mean(orders),
        "scatter": np.std(orders),
        "alarms in 200": 200 * alarms / np.size(orders),
        "unconfirmed in 200": 200 * sum(map(unconfirmed, orders)) / np.size(orders),
        "largest real bias": max(
            pd.Series(errors).clip(-3, 3).rolling(WITHIN).mean().abs().max() for errors in orders
        ),
        "found": np.isfinite(delays).mean(),
        "any alarm": np.mean(acted),
        "median delay": np.median(delays),
    }


def shuffled(errors: pd.Series, weeks: np.ndarray) -> list[np.ndarray]:
    """In week order, and at random within a week."""
    keys = (np.random.default_rng(seed).random(len(errors)) for seed in range(SEEDS))
    return [errors.to_numpy()[np.lexsort((key, weeks))] for key in keys]


def on_milk(cache: Path) -> pd.DataFrame:
    results = []
    for last in LAST_WEEKS:
        model, rows = milk(cache, last)
        for target, errors in errors_of(model, rows):
            weeks = rows.week.set_axis(rows.sample_id.astype(str))[errors.index].to_numpy()
            unbiased = errors - errors.groupby(weeks).transform("mean")
            for case, orders in (
                ("no weekly bias, shuffled in weeks", shuffled(unbiased, weeks)),
                ("no weekly bias, as recorded", [unbiased.to_numpy()]),
                ("real bias, shuffled in weeks", shuffled(errors, weeks)),
                ("real bias, as recorded", [errors.to_numpy()]),
            ):
                results.append({"case": case, "trained to week": last, "target": target} | measured(orders))
    table = pd.DataFrame(results).sort_values("case", kind="stable")
    means = table.groupby("case")[["alarms in 200", "unconfirmed in 200", "found", "any alarm"]].mean()
    return pd.concat([table, means.reset_index().assign(target="mean")])


def on_others(cache: Path) -> pd.DataFrame:
    """Half of the samples train. One scan of each other sample comes in a random order."""
    results = []
    for name, group in OTHERS.items():
        rows = table_of(name)
        codes = pd.factorize(rows[group])[0]
        trains = np.random.default_rng(0).permutation(codes.max() + 1)[codes] % 2 == 0
        model = trained(rows[trains], group, cache / f"{name}.nsm")
        later = (
            rows[~trains].sample(frac=1, random_state=0).drop_duplicates(group).drop_duplicates("sample_id")
        )
        for target, errors in errors_of(model, later):
            results.append(
                {"set": name, "target": target} | measured(shuffled(errors, np.zeros(len(errors))))
            )
    table = pd.DataFrame(results)
    return pd.concat([table, table[["alarms in 200", "found"]].mean().to_frame().T.assign(set="mean")])


def corrections(cache: Path) -> pd.DataFrame:
    """Real offsets. Random samples correct the model, and the others test it, each as if it were scanned alone."""
    wheat = pd.read_csv(DATA / "nir" / "wheat_kernels.csv")
    trains = wheat.pop("fold") == "train"
    model, later = milk(cache, 2)
    cases = {
        "milk, weeks 7-8": (model, later[later.week > 6]),
        "wheat after storage": (trained(wheat[trains], "sample_id", cache / "wheat.nsm"), wheat[~trains]),
    }
    results = []
    for case, (model, rows) in cases.items():
        scans = nutrispec.read(rows)
        x = model.inputs.prepare(scans)[0]
        lab = rows[[name for name in model.panel.names if name in rows]]
        for fit, count in (("none", 0), ("bias", 5), ("bias", 20), ("slope", 20)):
            for seed in range(SEEDS if count else 1):
                picked = np.random.default_rng(seed).permutation(len(rows)) < count
                try:
                    new = nutrispec.correct(model, scans[picked], fit=fit) if count else model
                except nutrispec.InputError:
                    continue
                found = new.assess(x[~picked])
                for target, truth in lab[~picked].items():
                    i = model.panel.names.index(target)
                    given = (found.verdict == 0) & found.given[:, i]
                    results.append(
                        {"case": case, "target": target, "fit": fit, "samples": count, "given": given.mean()}
                        | {"rmse": np.sqrt(((found.value[:, i] - truth)[given] ** 2).mean())}
                        | {"coverage": truth.between(found.low[:, i], found.high[:, i])[given].mean()}
                    )
    draws = pd.DataFrame(results).groupby(["case", "target", "fit", "samples"])
    return draws.mean().assign(draws=draws.size()).reset_index()


if __name__ == "__main__":
    parts = {"milk": on_milk, "others": on_others, "correct": corrections}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--cache", type=Path, help="Keep the trained models here.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts:
            print(parts[part](arguments.cache or Path(scratch)).round(3).to_string(index=False), flush=True)
