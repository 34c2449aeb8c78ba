"""Rebuild the files behind `nutrispec photo` from tools/vocabulary.txt.

    python tools/build_vocabulary.py           # foods.csv and prompts.safetensors; needs the `deep` extra
    python tools/build_vocabulary.py --links   # foods.csv alone, in seconds

Read the change to foods.csv before you commit it: it lists every USDA entry that a pattern matched.
Each embedded text is cached, so only new ones cost time.
"""

import argparse
import fnmatch
import hashlib
import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.numpy import save

from nutrispec.food.tables import DATA, MARGINS, NUTRIENTS, USDA_TABLES
from nutrispec.imaging.encoder.frozen import SIGLIP, Encoder
from nutrispec.progress import track

SOURCE = Path(__file__).with_name("vocabulary.txt")
TEMPLATE = "a photo of {}"
LESS_COMMON = 1 / 3


@dataclass(frozen=True)
class Line:
    kind: str
    name: str
    looks: list[str]
    patterns: list[str]
    prior: float


def read_source() -> list[Line]:
    lines, kind = [], ""
    for text in SOURCE.read_text(encoding="utf-8").splitlines():
        if text.startswith("["):
            kind = text.strip("[]")
        elif text and not text.startswith("#"):
            name, looks, patterns = [*text.split("|"), "", ""][:3]
            prior = LESS_COMMON if "?" in name else 1.0
            lines.append(Line(kind, name.strip(" ?"), _items(looks), _items(patterns), prior))
    return lines


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(";") if item.strip()]


def link(lines: list[Line]) -> pd.DataFrame:
    """One row for each food and USDA entry, and one row with no entry for a food that has none."""
    tables = {
        name: pd.read_csv(path, index_col="description")[list(NUTRIENTS)].to_dict("index")
        for name, path in USDA_TABLES.items()
    }
    rows = []
    for line in lines:
        if line.kind not in MARGINS:
            continue
        roles: dict[tuple[str, str], str] = {}
        for place, pattern in enumerate(line.patterns):
            glob = pattern.lstrip("~!")
            table = "SR28" if glob.startswith("sr:") else "FNDDS"
            matches = re.compile(fnmatch.translate(glob.removeprefix("sr:")), re.IGNORECASE).match
            found = list(filter(matches, tables[table]))
            if not found:
                raise SystemExit(f"{SOURCE.name}: '{pattern}' of {line.name} matches no {table} entry.")
            role = "look-alike" if pattern.startswith("~") else "variant" if place else "typical"
            for entry in found:
                if pattern.startswith("!"):
                    roles.pop((table, entry), None)
                else:
                    roles.setdefault((table, entry), role)
        food = {"food": line.name, "kind": line.kind}
        rows += [
            {**food, "role": role, "table": table, "entry": entry, **tables[table][entry]}
            for (table, entry), role in roles.items()
        ] or [food]
    return pd.DataFrame(rows)


def prompts(lines: list[Line]) -> list[tuple[Line, str]]:
    """Every text that a photo is compared with."""
    return [(line, text) for line in lines if line.looks != ["-"] for text in (line.name, *line.looks)]


def embed(texts: list[str], encoder: Encoder, cache: Path) -> np.ndarray:
    """Unit vectors from the text tower."""
    cache.mkdir(parents=True, exist_ok=True)
    files = {
        text: cache / f"{hashlib.sha256((encoder.name + text).encode()).hexdigest()}.npy" for text in texts
    }
    if new := [text for text, file in files.items() if not file.exists()]:
        import torch
        from transformers import AutoTokenizer, SiglipTextModel

        tokenizer = AutoTokenizer.from_pretrained(encoder.name, revision=encoder.revision)
        tower = SiglipTextModel.from_pretrained(encoder.name, revision=encoder.revision).eval()
        for start in track(range(0, len(new), 16), "Embedding prompts"):
            batch = new[start : start + 16]
            # SigLIP was trained on texts padded to 64 tokens, with no attention mask.
            tokens = tokenizer(batch, padding="max_length", max_length=64, return_tensors="pt")
            with torch.inference_mode():
                vectors = tower(input_ids=tokens["input_ids"]).pooler_output.numpy()
            for text, vector in zip(batch, vectors, strict=True):
                np.save(files[text], vector)
    vectors = np.stack([np.load(files[text]) for text in texts])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--links", action="store_true", help="leave the embeddings as they are")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "nutrispec" / "prompts")
    arguments = parser.parse_args()
    lines = read_source()
    link(lines).to_csv(DATA / "foods.csv", index=False, float_format="%g", lineterminator="\n")
    if arguments.links:
        return
    listed, encoder = prompts(lines), Encoder.open(SIGLIP)
    vectors = embed([TEMPLATE.format(text) for _, text in listed], encoder, arguments.cache)
    priors = np.array([line.prior for line, _ in listed], dtype=np.float32)
    about = {"encoder": asdict(encoder), "prompts": [(line.kind, line.name, text) for line, text in listed]}
    arrays = {"vectors": vectors.astype(np.float16), "priors": priors}
    (DATA / "prompts.safetensors").write_bytes(save(arrays, {"about": json.dumps(about)}))


if __name__ == "__main__":
    main()
