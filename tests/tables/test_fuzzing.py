import pytest

from tests.tables.fuzzing import check, sample_files


@pytest.mark.parametrize("name", sample_files())
def test_a_damaged_file_gives_a_result_or_a_plain_refusal(name, tmp_path):
    were_read = [check(name, seed, tmp_path) for seed in range(5 if name == "spss" else 25)]  # SPSS starts a process.
    assert any(were_read) or name in ("gzip", "parquet")  # Else the damage would test only the first check.
