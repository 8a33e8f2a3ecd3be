"""The bulk programs in `examples/`. `make test-dataframes` and `make test-spark` install what they need."""

import subprocess
import sys

import pytest

from support.helpers import ROOT

pytest.importorskip("pyarrow")


def run(name, *arguments, folder):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_parquet(tmp_path):
    import pyarrow.parquet

    run("column_to_parquet.py", "out.parquet", folder=tmp_path)
    columns = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    assert (columns["id"], columns["value.stars"]) == ([1, 2, 3], [2, 5, None])
    assert "cut off" in columns["error"][2]


def test_dask(tmp_path):
    assert (
        run("dask_bulk.py", folder=tmp_path) == "files: 990 rows, 10 rejects\nframe: 2000 stars, 10 errors\n"
    )


def test_spark(tmp_path):
    pytest.importorskip("pyspark")
    assert run("spark_column.py", folder=tmp_path) == "2000 stars, 10 errors\n"
