"""`deva-ftio`, which is also `python eval_ftio.py`: one run, or with -m a sweep."""

import sys
from pathlib import Path

from deva_ftio.cli.app import plain_errors, run_once
from deva_ftio.cli.arguments import parse
from deva_ftio.pipeline.settings import RunSettings


def main() -> None:
    with plain_errors(RunSettings):
        arguments = parse(sys.argv[1:], RunSettings)
        if arguments.is_sweep and not arguments.only_prints:
            from deva_ftio.cli.sweep import sweep

            sweep(arguments)
        else:
            run_once("config", RunSettings, arguments, _run)


def _run(settings: RunSettings, out: Path) -> None:
    # Imported here, so that --help and a misspelt key do not wait for them.
    from deva_ftio.cli.summary import print_summary
    from deva_ftio.outputs.folder import refuse_nested
    from deva_ftio.pipeline.plan import make_plan
    from deva_ftio.pipeline.run import run

    refuse_nested(out)
    result = run(make_plan(settings), out)
    if result.videos:
        print_summary(settings, result, out)
    result.raise_failures()
