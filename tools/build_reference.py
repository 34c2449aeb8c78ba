"""Write docs/python.md from the docstrings of the public names: `python tools/build_reference.py`."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numpydoc.docscrape import NumpyDocString

import nutrispec

PAGE = Path(__file__).parents[1] / "docs" / "python.md"
_OPENING = """# Python reference

<!-- Written by tools/build_reference.py from the docstrings. Edit those, and run it again. -->

Each name is an attribute of `nutrispec`. Bad input raises `nutrispec.InputError`, and notes go to the logger
`nutrispec` at level INFO. `nutrispec.__version__` is the release.
"""


def page() -> str:
    names = sorted(nutrispec.__all__, key=lambda name: (name[0].isupper(), name))
    index = " · ".join(f"[{name}](#{name.lower()})" for name in names)
    blocks = [
        _OPENING.strip(),
        index,
        *(block for name in names for block in _entry(name, getattr(nutrispec, name))),
    ]
    return "\n\n".join(blocks) + "\n"


def _entry(name: str, thing: Any, level: str = "##") -> Iterator[str]:
    doc = NumpyDocString(inspect.getdoc(thing) or "")
    yield f"{level} {name}"
    if not inspect.isclass(thing) or doc["Parameters"]:
        yield f"`{name.rpartition('.')[2]}{_signature(thing)}`"
    yield _text([*doc["Summary"], *doc["Extended Summary"]])
    for section, heading in (("Parameters", "parameter"), ("Attributes", "attribute")):
        if doc[section]:
            rows = (
                f"| `{one.name or one.type}` | {_cell(one.type if one.name else '')} | {_cell(_text(one.desc))} |"
                for one in doc[section]
            )
            yield "\n".join([f"| {heading} | type | meaning |", "|---|---|---|", *rows])
    for section in ("Returns", "Yields", "Raises"):
        for one in doc[section]:
            yield f"{section} `{one.type}`. {_text(one.desc)}".strip()
    for method, member in _methods(thing):
        yield from _entry(f"{name}.{method}", member, "###")


def _methods(thing: Any) -> Iterator[tuple[str, Any]]:
    """Those of our own that are written up for users: the ones with a numpydoc section."""
    for name, member in inspect.getmembers(thing, inspect.isroutine) if inspect.isclass(thing) else ():
        ours = getattr(member, "__module__", "") or ""
        if (
            not name.startswith("_")
            and ours.startswith("nutrispec")
            and "\n---" in (inspect.getdoc(member) or "")
        ):
            yield name, member


def _signature(thing: Any) -> str:
    """Without annotations, since the tables give the types."""
    parameters = inspect.signature(thing).parameters.values()
    return str(
        inspect.Signature([one.replace(annotation=one.empty) for one in parameters if one.name != "self"])
    )


def _text(lines: list[str]) -> str:
    return re.sub(r"\s+", " ", " ".join(lines)).replace("``", "`").strip()


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
