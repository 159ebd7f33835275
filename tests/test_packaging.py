import os
import subprocess
import sys
import zipfile

from tests.support import CHECKOUT


def test_the_wheel_runs_the_demo_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, CHECKOUT]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "installed")
        assert any(name.endswith(".safetensors") for name in archive.namelist())
    code = "from deva_ftio.cli import run; print(run.__file__); run.main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    printed = subprocess.check_output(
        [sys.executable, "-c", code, "out=out"], cwd=tmp_path, env=environment, text=True
    )
    assert printed.startswith(str(tmp_path / "installed"))
    assert (tmp_path / "out/report.html").exists()
