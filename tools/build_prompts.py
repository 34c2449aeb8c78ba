"""Embed the texts of tools/prompts.txt for `nutrispec photo` and `nutrispec train`. It needs the `deep` extra.

    python tools/build_prompts.py

Each embedded text is cached, so only new ones cost time.
"""

import argparse
import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from nutrispec.food.usda import DATA
from nutrispec.imaging.encoder.frozen import SIGLIP, SIGLIP2, Encoder
from nutrispec.progress import track

SOURCE = Path(__file__).with_name("prompts.txt")
ENCODERS = {"photo": SIGLIP2, "train": SIGLIP}
TEMPLATE = "a photo of {}"
LESS_COMMON = 1 / 3
RELATIONS = ("pair", "family", "contains", "trait")  # sections that list foods after the bar


@dataclass(frozen=True)
class Line:
    kind: str
    name: str
    looks: list[str]
    prior: float


def read_source() -> list[Line]:
    lines, kind = [], ""
    for text in SOURCE.read_text(encoding="utf-8").splitlines():
        if text.startswith("["):
            kind = text.strip("[]")
        elif text and not text.startswith("#"):
            name, _, looks = text.partition("|")
            prior = LESS_COMMON if "?" in name else 1.0
            lines.append(Line(kind, name.strip(" ?"), _items(looks), prior))
    return lines


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(";") if item.strip()]


def prompts(lines: list[Line]) -> list[tuple[Line, str]]:
    """Every text that a photo is compared with."""
    shown = [line for line in lines if line.kind not in RELATIONS]
    pairs = [(line, line.name) for line in lines if line.kind == "pair"]
    return [(line, text) for line in shown for text in (line.name, *line.looks)] + pairs


def relations(lines: list[Line]) -> dict[str, dict[str, list[str]]]:
    """For each of RELATIONS, the foods of each line."""
    return {kind: {line.name: line.looks for line in lines if line.kind == kind} for kind in RELATIONS}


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
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "nutrispec" / "prompts")
    arguments = parser.parse_args()
    lines = read_source()
    listed = prompts(lines)
    texts = [TEMPLATE.format(text) for _, text in listed]
    encoders = {use: Encoder.open(name) for use, name in ENCODERS.items()}
    vectors = {
        use: embed(texts, encoder, arguments.cache).astype(np.float16) for use, encoder in encoders.items()
    }
    priors = np.array([line.prior for line, _ in listed], dtype=np.float32)
    about = {
        "encoders": {use: asdict(encoder) for use, encoder in encoders.items()},
        "prompts": [(line.kind, line.name, text) for line, text in listed],
        "relations": relations(lines),
    }
    arrays = vectors | {"priors": priors}
    (DATA / "prompts.safetensors").write_bytes(save(arrays, {"about": json.dumps(about)}))


if __name__ == "__main__":
    main()
