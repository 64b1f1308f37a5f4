"""Runs jobs in local processes or on a Dask cluster, and keeps each result as it arrives.

A fit never runs in the caller's process, where TensorFlow may already have split its sums among
threads. The order of a sum changes its last bits, and training magnifies them.
"""

import os
import pickle
import threading
import time
import warnings
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import joblib

from pastcast.errors import UserError, reading_stored, require_extra
from pastcast.formats.staging import write_whole
from pastcast.terminal import log
from pastcast.trainer.data.table import Table
from pastcast.trainer.workflows.studies.jobs import Failure, Job, kept_paths

MOST_DEFAULT_WORKERS = 4  # each holds its own TensorFlow, and its own features
CONNECT_SECONDS = 10
LOST = Failure("Its worker died, perhaps for lack of memory. Use fewer workers or a smaller model.")

Finished = Generator[tuple[Path, str | Failure], None, None]  # a result is JSON

# Keras has one random seed for a process, and a Dask worker may have several threads.
_ONE_FIT_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Workers:
    count: int | None = None  # of local processes
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.count is not None and (self.count < 1 or self.scheduler):
            raise UserError("Give --workers a number from 1, or give --scheduler, but not both.")


def run_jobs(jobs: Sequence[Job], table: Table, *, out: Path, workers: Workers) -> list[Any]:
    """Each job's `result`, or a Failure. Failures are not kept, so a later call tries again."""
    paths = kept_paths(jobs, table, out)
    wanted = dict(zip(paths, jobs, strict=True))
    results: dict[Path, Any] = {}
    for path in filter(Path.is_file, wanted):
        with reading_stored(path, fix="Delete it, and that fit will run again."):
            results[path] = wanted[path].result.model_validate_json(path.read_bytes())
    due = {path: job for path, job in wanted.items() if path not in results}
    log(f"Fits: {len(due)} to run, {len(wanted) - len(due)} kept from before.")
    if due:
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        with closing(_finished(due, table, workers)) as finished:
            for done, (path, result) in enumerate(finished, 1):
                if isinstance(result, Failure):
                    results[path] = result
                else:
                    write_whole(path, result.encode())
                    results[path] = wanted[path].result.model_validate_json(result)
                log(f"  fit {done} of {len(due)} {'done' if path.is_file() else 'failed'}")
    return [results[path] for path in paths]


def _finished(due: dict[Path, Job], table: Table, workers: Workers) -> Finished:
    if workers.scheduler:
        return _on_cluster(due, table, workers.scheduler)
    count = workers.count or min(joblib.cpu_count(), MOST_DEFAULT_WORKERS)
    return _on_this_machine(dict(due), table, min(count, len(due)))


def _on_this_machine(due: dict[Path, Job], table: Table, count: int) -> Finished:
    """A worker that dies takes its pool along. The next job then runs alone, to find the cause."""
    alone = False
    while due:
        batch = dict(list(due.items())[:1] if alone else due)
        try:
            for path, result in _in_pool(batch, table, count):
                del due[path]
                yield path, result
            alone = False
        except BrokenExecutor:
            if alone:
                del due[path := next(iter(batch))]
                yield path, LOST
            alone = not alone


def _in_pool(due: dict[Path, Job], table: Table, count: int) -> Finished:
    threads = max(joblib.cpu_count() // count, 1)
    with joblib.parallel_config(
        "loky", inner_max_num_threads=threads, initializer=_end_with_parent
    ):
        # With n_jobs=1 joblib would fit in this process, so pre_dispatch sets the limit.
        pool = joblib.Parallel(
            max(count, 2), pre_dispatch=count, batch_size=1, return_as="generator_unordered"
        )
        yield from pool(joblib.delayed(_attempt)(path, job, table) for path, job in due.items())


def _end_with_parent() -> None:
    """Or a command that was killed would leave its workers fitting, for nobody."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _on_cluster(due: dict[Path, Job], table: Table, scheduler: str) -> Finished:
    require_extra("cluster", "dask", "distributed")
    distributed = import_module("distributed")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler answers at {scheduler}. Check the address that dask scheduler "
            "printed, such as tcp://127.0.0.1:8786."
        ) from error
    with client:
        if not client.nthreads():
            log("The cluster has no worker yet. Waiting for one.")
        # As a task and not scattered, the table outlives any worker: the scheduler keeps it.
        with warnings.catch_warnings(action="ignore"):
            shared = client.submit(pickle.loads, pickle.dumps(table), pure=False)
        futures = {
            client.submit(_attempt, None, job, shared, pure=False): path
            for path, job in due.items()
        }
        for future in distributed.as_completed(futures, loop=client.loop):
            yield futures[future], _collected(future)


def _collected(future: Any) -> str | Failure:
    from distributed import KilledWorker

    try:
        result: str | Failure = future.result()[1]
    except KilledWorker:
        return LOST
    except Exception as error:
        return Failure(
            f"The cluster could not run it ({type(error).__name__}: {error}). Check that the "
            "scheduler is up, and that every worker has this version of pastcast."
        )
    return result


def _attempt(label: Any, job: Job, table: Table) -> tuple[Any, str | Failure]:
    """Runs on a worker. Its share of the threads goes to separate operations, never to one."""
    os.environ["TF_NUM_INTRAOP_THREADS"] = "1"
    os.environ["TF_NUM_INTEROP_THREADS"] = os.environ.get("OMP_NUM_THREADS", "1")
    try:
        with _ONE_FIT_AT_A_TIME:
            from pastcast.trainer.workflows.studies.fits import fit

            return label, fit(job, table).model_dump_json()
    except UserError as error:
        return label, Failure(str(error))
    except Exception as error:
        return label, Failure(f"{type(error).__name__}: {error}")
