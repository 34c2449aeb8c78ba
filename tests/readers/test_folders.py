import pytest

from nutrispec.readers.folders import sample_files


@pytest.mark.parametrize(
    ("samples", "others"),
    [
        (
            ["oat1", "white rice", "white_refined", "dark_1"],
            ["WHITEREF_oat1", "darkReference", "background2"],
        ),
        (["oat1"], ["dark", "White"]),
        (["dark", "milk", "white"], []),
        (["dark", "light"], ["Spectralon 99"]),
    ],
)
def test_white_references_and_dark_scans_are_no_samples(tmp_path, samples, others):
    for name in samples + others:
        (tmp_path / f"{name}.csv").write_text("850,0.1\n852,0.2\n")
    assert {path.stem for path in sample_files(tmp_path)} == set(samples)


def test_earlier_results_and_empty_files_are_passed_over(tmp_path):
    (tmp_path / "scan.csv").write_text("850,0.1\n852,0.2\n")
    (tmp_path / "next.csv").write_text("rank,id,scans,distance,place\n1,a,1,2.5,scan.csv\n")
    (tmp_path / "out.csv").touch()
    assert sample_files(tmp_path) == [tmp_path / "scan.csv"]
