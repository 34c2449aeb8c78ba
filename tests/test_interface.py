"""The Python names that users see."""

import inspect
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from numpydoc.docscrape import NumpyDocString

import nutrispec
from nutrispec.wording import command, option, speaking

FUNCTIONS = [name for name in nutrispec.__all__ if name.islower()]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_parameter_is_real_typed_and_documented(name):
    function = getattr(nutrispec, name)
    parameters = inspect.signature(function).parameters.values()
    described = NumpyDocString(inspect.getdoc(function))["Parameters"]
    documented = {word.strip() for one in described for word in (one.name or one.type).split(",")}
    assert documented == {one.name for one in parameters}
    assert not [
        one for one in parameters if one.kind == one.VAR_KEYWORD or one.annotation in (one.empty, "Any")
    ]


def test_the_reference_is_up_to_date():
    builder = runpy.run_path(str(Path(__file__).parents[1] / "tools" / "build_reference.py"))
    assert builder["PAGE"].read_text(encoding="utf-8") == builder["page"](), "run tools/build_reference.py"


def test_a_misspelled_keyword_blames_the_function():
    with pytest.raises(TypeError, match=r"train\(\) got an unexpected keyword argument 'target'"):
        nutrispec.train("scans.csv", target="fat")


def test_results_are_short_in_a_console_and_tables_in_a_notebook(mixture_model, mixtures):
    for result in (mixture_model, nutrispec.evaluate(mixtures(30), methods="pls", folds=2)):
        assert len(repr(result)) < 120
        assert "<table" in result._repr_html_()


def test_importing_loads_nothing_heavy():
    code = "import sys, nutrispec; print(nutrispec.__version__, {'numpy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split()[1] == "set()"


@pytest.mark.parametrize(
    ("interface", "unit", "nutrient", "job"),
    [
        ("python", "x_unit='nm'", "nutrients={'fat': 0}", "`nutrispec.transfer`"),
        ("command", "--x-unit nm", "--nutrient fat=0", "`nutrispec transfer`"),
    ],
)
def test_a_setting_is_named_as_it_is_typed(interface, unit, nutrient, job):
    with speaking(interface):
        assert (option("x_unit", "nm"), option("nutrients", {"fat": 0}), command("transfer")) == (
            unit,
            nutrient,
            job,
        )
