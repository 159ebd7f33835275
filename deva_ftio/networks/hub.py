"""A network's files, from the user's folder or from the Hugging Face hub."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from deva_ftio.core.digests import digest_of_files
from deva_ftio.core.errors import FtioError, refuse_if


@dataclass(frozen=True)
class Weights:
    name: str  # on the hub, or a folder
    owner: str  # the network, as a message begins with it
    example: str  # a name that works
    files: tuple[str, ...] = ("config.json", "model.safetensors")

    @property
    def local_folder(self) -> Path | None:
        """None for a name on the hub."""
        path = Path(self.name).expanduser()
        is_hub_name = re.fullmatch(r"\w[\w.-]*/[\w.-]+", self.name, re.ASCII) and not path.exists()
        return None if is_hub_name else path.absolute()

    def missing(self) -> list[str]:
        """What the user's folder lacks, with the remedy. Fetches nothing."""
        folder = self.local_folder
        absent = " and ".join(one for one in self.files if folder and not (folder / one).is_file())
        return (
            [f"{self.owner}'s weights, {folder}, lack {absent}; {self._remedy}"] if absent else []
        )

    def folder(self) -> Path:
        """The user's folder, or the hub's copy, which is fetched once and then never checked."""
        refuse_if(self.missing())
        return self.local_folder or self._download()

    def digest(self) -> str:
        folder = self.folder()
        return digest_of_files(folder / name for name in self.files)

    @contextmanager
    def loading(self) -> Iterator[Path]:
        """The folder, for code that reads it. Any failure there becomes an `FtioError`."""
        folder = self.folder()
        try:
            yield folder
        except MemoryError:
            raise
        except Exception as error:  # json, safetensors and transformers each have their own
            raise FtioError(
                f"{self.owner} cannot be loaded: {folder} is damaged or holds another kind of "
                f"model ({_first_line(error)}); delete it to fetch it again, or {self._remedy}."
            ) from None

    @property
    def _remedy(self) -> str:
        return f"give a hub name such as {self.example}, or a folder with its files"

    def _download(self) -> Path:
        from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

        constants.HF_HUB_DISABLE_TELEMETRY = True  # or the request would describe this machine
        try:
            paths = [try_to_load_from_cache(self.name, file) for file in self.files]
            if not all(isinstance(path, str) for path in paths):
                paths = [hf_hub_download(self.name, file) for file in self.files]
        except Exception as error:  # the hub and its HTTP client each have their own
            raise FtioError(
                f"{self.owner}'s weights, {self.name}, are not a folder and could not be "
                f"downloaded ({_first_line(error)}); check the connection, or {self._remedy}."
            ) from None
        return Path(str(paths[0])).parent


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Without transformers' progress bar, and its warnings about the published configs."""
    from transformers import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
