import json
import shutil
import subprocess
import sys
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest

from nutrispec.datasets.rig import simulate_rig
from nutrispec.errors import InputError
from nutrispec.imaging.encoder import source as encoder_source
from nutrispec.imaging.encoder.frozen import Encoder

RIG = simulate_rig(objects=1, views=1, size=32)
PIXELS = RIG.pixels(32)[:, :3]


def test_the_graphs_agree_with_pytorch(tiny):
    import torch
    from transformers import AutoModel

    mean = np.float32(encoder_source.IMAGENET_MEAN)[:, None, None]
    std = np.float32(encoder_source.IMAGENET_STD)[:, None, None]
    with torch.no_grad():
        output = AutoModel.from_pretrained(tiny)(
            torch.tensor((PIXELS - mean) / std), output_hidden_states=True
        )
    encoder, expected = Encoder.open(tiny), output.pooler_output.numpy()
    pooled, *depths = encoder.graph(exact=True)(PIXELS)
    np.testing.assert_allclose(pooled, expected, atol=1e-4)
    np.testing.assert_allclose(depths[-1], output.hidden_states[-1].mean(1), atol=1e-4)
    error = np.linalg.norm(encoder.embed(RIG) - expected) / np.linalg.norm(expected - expected.mean(axis=0))
    assert 1e-4 < error < 0.05  # eight bits are in use, and are close
    assert b"site-packages" not in encoder.graph().onnx


def test_a_row_does_not_depend_on_its_batch(tiny):
    encoder = Encoder.open(tiny)
    np.testing.assert_allclose(encoder.graph()(PIXELS)[0], encoder.embed(RIG), atol=1e-5)


def test_an_image_is_embedded_once_and_a_damaged_entry_again(tiny, encoder_cache, monkeypatch):
    encoder = Encoder.open(tiny)
    first = encoder.embed(RIG)
    for entry in encoder_cache.glob("*/*/embeddings/*/*"):
        entry.write_bytes(b"cut")
    np.testing.assert_array_equal(encoder.embed(RIG), first)
    monkeypatch.delattr(Encoder, "graph")
    np.testing.assert_array_equal(encoder.embed(replace(RIG, bands=())), first)


def test_a_prepared_encoder_needs_no_pytorch(tiny):
    encoder = Encoder.open(tiny)
    encoder.graph()
    code = (
        "import sys, numpy; from nutrispec.imaging.encoder.frozen import Encoder;"
        "import nutrispec.imaging.heads.predictor;"
        f"{encoder!r}.encode(numpy.ones((3, 32, 32)));"
        "print({'torch', 'transformers', 'onnx', 'scipy.optimize'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert result.stdout.strip() == "set()"


def test_changed_weights_are_refused(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("NUTRISPEC_CACHE", str(tmp_path / "cold"))
    folder = shutil.copytree(tiny, tmp_path / "copy")
    encoder = Encoder.open(folder)
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + b"1234")
    with pytest.raises(InputError, match="not those of the encoder"):
        encoder.embed(RIG)


def test_a_failed_download_says_what_else_to_do(monkeypatch):
    def offline(*arguments, **keywords):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    with pytest.raises(InputError, match=r"encoder='FOLDER', or use method='cnn'"):
        Encoder.open("some/encoder")


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match=r"lacks config\.json"):
        Encoder.open(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        Encoder.open(tmp_path / "gone")


def test_a_hash_cannot_name_another_folder():
    with pytest.raises(InputError, match="damaged hash"):
        Encoder("a/b", "", "../elsewhere", 224)


@pytest.mark.parametrize("family", ["ResNet", "ViT"])
def test_a_classifiers_folder_gives_its_features(family, tmp_path):
    import torch
    import transformers

    sizes = {
        "ResNet": {"embedding_size": 4, "hidden_sizes": [8], "depths": [1]},
        "ViT": {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 32},
    }
    config = getattr(transformers, f"{family}Config")(**sizes[family])
    model = getattr(transformers, f"{family}ForImageClassification")(config).eval()
    model.save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text('{"size": 32, "do_normalize": false}')
    with torch.no_grad():
        states = model.base_model(torch.tensor(PIXELS)).last_hidden_state
    expected = states.mean((2, 3) if family == "ResNet" else 1)  # a ViT classifier has no trained pooler
    np.testing.assert_allclose(Encoder.open(tmp_path).embed(RIG), expected, atol=1e-4)


def test_one_pass_gives_the_depths_and_the_cells(siglip):
    import torch

    folder, model = siglip
    encoder = Encoder.open(folder)
    found = encoder.encode_cells(PIXELS[0])
    with torch.no_grad():
        states = model(torch.tensor(PIXELS[:1] * 2 - 1), output_hidden_states=True).hidden_states
    np.testing.assert_allclose(
        found["regions"], encoder.encode_regions(PIXELS[0])[1:], atol=0.06
    )  # other products are 8-bit
    np.testing.assert_allclose(found["cells2"][1], states[1][0, [2, 3, 6, 7]].mean(0), atol=0.05)
    np.testing.assert_allclose(found["depth4"], states[2][0].mean(0), atol=0.05)


def test_another_encoder_has_no_cells(tiny):
    with pytest.raises(InputError, match="Regions need a SigLIP encoder"):
        Encoder.open(tiny).cell_graph()


def test_regions_are_siglips_own_pooling_of_the_photo_and_of_each_cell(siglip):
    import torch

    folder, model = siglip
    with torch.no_grad():
        output = model(torch.tensor(PIXELS[:1] * 2 - 1))
        top_right = getattr(model, "vision_model", model).head(output.last_hidden_state[:, [2, 3, 6, 7]])
    regions = Encoder.open(folder).encode_regions(PIXELS[0])
    assert regions.shape == (5, 16)
    for found, expected in ((regions[0], output.pooler_output[0]), (regions[2], top_right[0])):
        assert np.linalg.norm(found - expected.numpy()) < 0.03 * np.linalg.norm(found)


@pytest.mark.parametrize(
    ("model_type", "stated", "mean"),
    [
        ("siglip", {"size": 32}, 0.5),
        ("siglip_vision_model", None, 0.5),
        ("vit", {}, 0.5),
        ("clip", {"image_std": [1, 1, 1]}, 0.48145466),
        ("dinov2", {}, 0.485),
        ("resnet", None, 0.485),
        ("dinov2", {"image_processor_type": "SiglipImageProcessorFast"}, 0.5),
        ("siglip", {"image_mean": [0.1, 0.1, 0.1]}, 0.1),
    ],
)
def test_an_unstated_mean_is_that_of_the_models_own_type(model_type, stated, mean, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": model_type}))
    if stated is not None:
        (tmp_path / "preprocessor_config.json").write_text(json.dumps(stated))
    assert encoder_source.normalisation(tmp_path, *encoder_source.defaults(tmp_path))[0][0] == pytest.approx(
        mean
    )


def test_a_stored_encoder_keeps_the_mean_that_it_was_trained_with(siglip):
    new = Encoder.open(siglip[0])
    old = Encoder(new.name, new.revision, new.sha256, new.size)
    assert (new.default_mean, old.default_mean) == ((0.5, 0.5, 0.5), encoder_source.IMAGENET_MEAN)
    assert new._folder != old._folder
