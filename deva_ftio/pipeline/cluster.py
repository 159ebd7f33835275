"""Running a job on each video across a Ray cluster."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from deva_ftio.core.errors import FtioError
from deva_ftio.pipeline.workers import Call, Failure, Result, attempt, prepare_process


def run_on_ray(
    calls: Iterable[Call[Result]], address: str, *, cores_each: int, wants_gpu: bool
) -> Iterator[tuple[str, Result | Failure]]:
    """Results as they finish. Where the cluster has GPUs, a job that wants one gets its own."""
    import ray

    is_ours = not ray.is_initialized()
    try:
        ray.init(address, ignore_reinit_error=True, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise FtioError(f"ray={address}: {error}") from None
    try:
        gpus = int(wants_gpu and ray.cluster_resources().get("GPU", 0) > 0)
        # Ray would start a new process for each job on a GPU, and load the network again.
        remote: Any = ray.remote(num_cpus=cores_each, num_gpus=gpus, max_calls=0)(_work)
        running = {remote.remote(job, cores_each): name for name, job in calls}
        while running:
            (finished,), _ = ray.wait(list(running))
            name = running.pop(finished)
            try:
                yield name, ray.get(finished)
            except ray.exceptions.RayError as error:
                yield name, Failure(f"Ray could not finish it: {error}")
    finally:
        if is_ours:
            ray.shutdown()


def _work(job: Callable[[], Result], threads: int) -> Result | Failure:
    prepare_process(threads)
    return attempt(job)
