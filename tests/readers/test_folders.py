from nutrispec.readers.folders import folder_files


def test_earlier_results_and_empty_files_are_passed_over(tmp_path):
    (tmp_path / "scan.csv").write_text("850,0.1\n852,0.2\n")
    (tmp_path / "next.csv").write_text("rank,id,scans,distance,place\n1,a,1,2.5,scan.csv\n")
    (tmp_path / "out.csv").touch()
    assert folder_files(tmp_path) == [tmp_path / "scan.csv"]
