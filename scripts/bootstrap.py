"""Set up `.venv` in the checkout and use it. Needs only Python.

python scripts/bootstrap.py demo [overrides]
python scripts/bootstrap.py test [pytest's arguments]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
ENVIRONMENT = CHECKOUT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# For each action: what to install, and what to run.
ACTIONS = {"demo": (".", ["eval_ftio.py"]), "test": (".[test]", ["-m", "pytest", "-n", "auto"])}


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in ACTIONS:
        sys.exit(__doc__)
    requirement, program = ACTIONS[sys.argv[1]]
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    print(f"Installing {requirement} into {ENVIRONMENT}", flush=True)
    install = [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", requirement]
    return subprocess.call(install, cwd=CHECKOUT) or subprocess.call(
        [str(PYTHON), *program, *sys.argv[2:]], cwd=CHECKOUT
    )


if __name__ == "__main__":
    sys.exit(main())
