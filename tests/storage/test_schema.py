"""The names, fields and defaults of the stored parts are the file format. schema.json is its snapshot.

A released name or field never goes, and a released default never changes, without a new format version and a
migration. A new field needs a default that keeps the answers of older files. To add it to the snapshot, run this file.
"""

import dataclasses
import importlib
import json
import subprocess
import sys
from pathlib import Path

from nutrispec.parts import Part
from nutrispec.storage.archive import FORMAT_VERSION
from nutrispec.storage.tree import PART_MODULES, stored_fields

SNAPSHOT = Path(__file__).with_name("schema.json")
REQUIRED = "required"


def default_of(field):
    if field.default_factory is not dataclasses.MISSING:
        return repr(field.default_factory())
    return REQUIRED if field.default is dataclasses.MISSING else repr(field.default)


def schema():
    for module in PART_MODULES:
        importlib.import_module(f"nutrispec.{module}")
    parts = {
        name: kind for name, kind in sorted(Part.known.items()) if kind.__module__.startswith("nutrispec")
    }
    fields = {
        name: {one.name: default_of(one) for one in stored_fields(kind)} for name, kind in parts.items()
    }
    return {"format_version": FORMAT_VERSION, "parts": fields}


def test_the_format_is_the_one_on_record():
    assert schema() == json.loads(SNAPSHOT.read_text())


def test_a_new_process_finds_every_part():
    """Here, other tests have imported them already."""
    modules = ", ".join(f"nutrispec.{module}" for module in PART_MODULES)
    code = f"import {modules}; print(*nutrispec.parts.Part.known)"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert set(found.split()) == set(json.loads(SNAPSHOT.read_text())["parts"])


if __name__ == "__main__":
    old, new = json.loads(SNAPSHOT.read_text()), schema()
    if old["format_version"] == FORMAT_VERSION:
        for name, fields in old["parts"].items():
            assert fields.items() <= new["parts"][name].items(), f"'{name}' has changed"
            assert REQUIRED not in [new["parts"][name][added] for added in new["parts"][name].keys() - fields]
    SNAPSHOT.write_text(json.dumps(new, indent=1) + "\n")
