"""The shell that all commands share: Hydra on the way in, one-line errors on the way out."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from io import TextIOWrapper
from itertools import count
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from deva_ftio import __version__
from deva_ftio.cli import INTERRUPTED
from deva_ftio.cli.arguments import Arguments, parse
from deva_ftio.cli.config import AnySettings, explain, register, to_settings, usage
from deva_ftio.core.errors import FtioError, describe
from deva_ftio.core.settings import Settings
from deva_ftio.io.files import config_folder


def launch(name: str, schema: type[AnySettings], task: Callable[[AnySettings, Path], None]) -> None:
    """Compose `configs/<name>.yaml` with the command line, and call `task(settings, out)`."""
    with plain_errors(schema):
        arguments = parse(sys.argv[1:], schema)
        if arguments.is_sweep:
            raise FtioError("This command does not sweep; leave out -m.")
        run_once(name, schema, arguments, task)


def run_once(
    name: str,
    schema: type[AnySettings],
    arguments: Arguments,
    task: Callable[[AnySettings, Path], None],
) -> None:
    def job(config: DictConfig) -> None:
        with plain_errors(schema), ExitStack() as stack:
            settings = to_settings(config, schema)
            out = getattr(settings, "out", None)
            if out is None and has_run_dir:
                out = Path(HydraConfig.get().runtime.output_dir)
            task(settings, out or stack.enter_context(dated_folder("outputs")))

    # Hydra would make its folder before any check, and leave it empty if `out` is given.
    if not (has_run_dir := arguments.gives("hydra.run.dir")):
        arguments.overrides.append("hydra.run.dir=.")
    call_hydra(name, schema, arguments, job)


@contextmanager
def dated_folder(root: str) -> Iterator[Path]:
    """Hydra's usual folder, but one of its own for each run that starts in the same second."""
    stamp = f"{datetime.now():%Y-%m-%d/%H-%M-%S}"
    for repeat in count(1):
        folder = Path(root, stamp if repeat == 1 else f"{stamp}_{repeat}")
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    try:
        yield folder.absolute()
    finally:
        with suppress(OSError):  # unless it is empty
            os.removedirs(folder)


def call_hydra(
    name: str, schema: type[Settings], arguments: Arguments, job: Callable[[DictConfig], object]
) -> None:
    if "--version" in arguments.flags:
        print(f"deva_ftio {__version__}")
        return
    register(schema)
    if {"-h", "--help"} & set(arguments.flags):
        # Hydra's own help copies every config once for each group, which takes half a second.
        print(usage(name, schema))
        arguments.flags = ["--cfg", "job"]
    sys.argv[1:] = arguments.for_hydra()
    os.environ["HYDRA_FULL_ERROR"] = "1"  # so that errors reach `plain_errors`
    hydra.main(str(config_folder()), name, version_base="1.3")(job)()


@contextmanager
def plain_errors(schema: type[Settings]) -> Iterator[None]:
    """Turn what users can fix into a message and an exit code. Our faults keep their trace."""
    if isinstance(sys.stdout, TextIOWrapper):  # a path need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    logger = logging.getLogger("deva_ftio")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        sys.exit(f"error: {explain(error, schema)}")
    except BrokenPipeError:  # as under `| head`
        sys.exit(1)
    except (FtioError, OSError, MemoryError) as error:
        sys.exit(f"error: {describe(error)}")
    except KeyboardInterrupt:
        print(INTERRUPTED, file=sys.stderr)
        sys.exit(130)
