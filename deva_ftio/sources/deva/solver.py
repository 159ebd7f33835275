"""The integer program of DEVA's in-clip consensus (its section 3.2.1), solved by CBC."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pulp

from deva_ftio.core.errors import FtioError
from deva_ftio.core.label_map import Mask
from deva_ftio.sources.deva.matching import Support


def best_supported(support: Support) -> Mask:
    """The segments with the most support from other frames, no two of which match.

    Ties are common. They fall as they do for upstream only if CBC is given the same numbers in
    the same order, and PuLP orders variables by name, so neither may change.
    """
    chosen = [pulp.LpVariable(f"x_{index}", cat=pulp.LpBinary) for index in range(len(support))]
    gains = [2 * column.sum() - 1 for column in support.T]
    problem = pulp.LpProblem("consensus", pulp.LpMaximize)
    problem += pulp.LpAffineExpression(list(zip(chosen, gains, strict=True)))
    for first, second in np.argwhere(np.triu(support)):
        problem += chosen[first] + chosen[second] <= 1
    values = _maximise(problem)
    return np.array([values[variable.name] > 0.5 for variable in chosen])


def _maximise(problem: pulp.LpProblem) -> dict[str, float]:
    """Each variable's value.

    PuLP's own `solve` splits CBC's command line at spaces, so it fails wherever the temporary
    folder has one in its name, as it does for many users of Windows.
    """
    solver = pulp.PULP_CBC_CMD()
    with TemporaryDirectory() as name:
        folder = Path(name)
        variables, *names, _ = problem.writeMPS(str(folder / "problem.mps"), rename=True)
        options = "problem.mps -max -solve -printingOptions all -solution solution.txt"
        done = subprocess.run([solver.path, *options.split()], cwd=folder, capture_output=True)
        if not (folder / "solution.txt").is_file():
            raise FtioError(
                f"CBC ({solver.path}) ended with code {done.returncode} and no solution; "
                "reinstall PuLP, or add source.temporal_setting=online, which needs no solver."
            )
        return solver.readsol_MPS(str(folder / "solution.txt"), problem, variables, *names)[1]
