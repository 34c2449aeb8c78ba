import pandas as pd

from nutrispec.imaging.learning.schedule import Schedule


def test_the_demo_compares_three_inputs_and_leaves_a_model_that_predicts(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(Schedule, "epochs_for", lambda self, rows: 1)
    result = cli("demo", "--images", "-o", tmp_path)
    assert "simulated" in result.stdout
    assert "simulated" in (tmp_path / "images" / "report.html").read_text()
    compared = pd.read_csv(tmp_path / "images" / "comparison.csv")
    assert set(compared.method) == {"RGB + real bands", "RGB + predicted bands"}
    cli("predict", tmp_path / "image-model.nsm", tmp_path / "rig" / "manifest.csv", "-o", tmp_path / "p.csv")
    assert len(pd.read_csv(tmp_path / "p.csv")) == 224
