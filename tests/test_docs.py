"""The manual's examples run, in order, on files with the names that they use."""

import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import spectral
import typer

import nutrispec
from nutrispec.cli import app
from nutrispec.datasets.rig import simulate_rig, write_rig
from nutrispec.datasets.tecator import TECATOR_CSV

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These serve for ever, download an encoder or train for minutes. Their own tests run them; here they are parsed.
SLOW = re.compile(r"^(serve|photo|meal|demo|bands)\b|--method (paper|cnn)|--scheduler|--predicted|plates")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    meat = pd.read_csv(TECATOR_CSV).drop_duplicates("850").copy()
    meat = meat.drop(columns=meat.columns[5:-1:2]).assign(jar=np.arange(len(meat)) // 2)
    meat["carbohydrate"] = (100 - meat.pop("water_pct") - meat.fat_pct - meat.protein_pct).clip(0)
    old, new, bands = meat[:60], meat[60:80], [name for name in meat if name.isdigit()]
    old.to_csv(folder / "scans.csv", index=False)
    old.assign(grade=np.where(old.fat_pct > 20, "fatty", "lean")).to_csv(folder / "graded.csv", index=False)
    for name in ("new_scans", "old_scans", "new"):
        new[["sample_id", *bands]].to_csv(folder / f"{name}.csv", index=False)
    new[["sample_id", "fat_pct", "protein_pct", "carbohydrate"]].to_csv(folder / "lab.csv", index=False)
    np.savetxt(folder / "scans.txt", new[bands])
    nutrispec.train(old, signal="absorbance").save(folder / "model.nsm")
    shutil.copy(folder / "model.nsm", folder / "meat.nsm")
    light = 10 ** -new[bands].to_numpy().reshape(4, 5, -1)
    for name, cube in (("cube", 100 + 1e4 * light), ("white", 10_100 + 0 * light), ("dark", 100 + 0 * light)):
        spectral.envi.save_image(str(folder / f"{name}.hdr"), cube, metadata={"wavelength": bands})
    write_rig(simulate_rig(objects=4, views=1, size=32), folder)
    return folder


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.filterwarnings("ignore:.*would be refused")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, files, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "page"))
    for line in "".join(examples(page, "sh")).replace("\\\n", " ").splitlines():
        if not line.startswith("nutrispec "):
            continue
        words = [ROOT / w if w.startswith("src/") else w for w in shlex.split(line, comments=True)[1:]]
        if SLOW.search(line.removeprefix("nutrispec ")):
            command = typer.main.get_command(app)
            while hasattr(command, "get_command"):
                command = command.get_command(None, words.pop(0))
            with suppress(typer.Exit):  # an option such as --list-foods answers at once
                command.make_context("nutrispec", words)
        else:
            result = cli(*words)
            assert result.exit_code == 0, f"{line}\n{result.stderr}"
    for code in examples(page, "python"):
        exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
