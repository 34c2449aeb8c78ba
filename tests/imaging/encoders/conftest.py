from pathlib import Path

import pytest

SAVED = Path(__file__).parents[2] / "saved" / "frozen-encoder"


@pytest.fixture(scope="session")
def encoder_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def own_cache(encoder_cache, monkeypatch):
    monkeypatch.setenv("NUTRISPEC_CACHE", str(encoder_cache))


@pytest.fixture
def tiny():
    """The folder of a small, untrained transformer for 32 x 32 pixels."""
    return SAVED / "tiny"


@pytest.fixture(scope="session")
def siglip(tmp_path_factory):
    """A small SigLIP of 4 x 4 tokens, whose preprocessor file states no mean."""
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.SiglipVisionConfig(
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        image_size=32,
        patch_size=8,
    )
    model = transformers.SiglipVisionModel(config).eval()
    model.save_pretrained(folder := tmp_path_factory.mktemp("siglip"))
    (folder / "preprocessor_config.json").write_text('{"size": {"height": 32, "width": 32}}')
    return folder, model
