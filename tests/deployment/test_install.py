import subprocess
import sys

import pytest

from tests.deployment.processes import finish, start
from tests.helpers import ROOT, blobs


@pytest.mark.slow
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_a_clean_install_runs_the_demo_and_a_fit_with_its_report(way, saved, tmp_path):
    def run(*arguments):
        finish(
            start(*arguments, folder=tmp_path, SPARK_HOME=None, PYSPARK_DRIVER_PYTHON=None),
            tmp_path,
        )

    source = f"git+{ROOT.as_uri()}"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
        source = next(tmp_path.glob("*.whl"))
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "env"], check=True)
    programs = tmp_path / "env/bin"
    run(programs / "pip", "install", "--no-compile", "-c", ROOT / "conf/constraints.txt", source)
    run(programs / "spark-kmeans", "demo")
    run(programs / "spark-kmeans", "fit", saved(blobs()[0]), "--output", "out", "--k", 3)
    assert (tmp_path / "output/demo/report.html").exists()
    assert (tmp_path / "out/report.html").exists()
