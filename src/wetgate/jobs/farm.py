"""Hands runs of blocks to the workers of a Dask scheduler, and takes in what they make.

A worker writes only in a new folder inside the run's own staging folder. The run alone moves things into OUT and its
record, so a task may die, run twice or outlive the run, and do no harm.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import wetgate
from wetgate.errors import BadInput
from wetgate.jobs.blocks import BlockRunner
from wetgate.jobs.farm_tasks import JOB, taken_in, tasks
from wetgate.jobs.resuming import context_of
from wetgate.models.networks import models_hash
from wetgate.record.job import Job
from wetgate.settings import Span

if TYPE_CHECKING:
    from distributed import Client

MOST_BLOCKS = 16  # to a task. Longer ones spend less on overlap; shorter ones lose less to a death or a straggler.
RETRIES = 3  # of a task that fails: shared storage can be away for a moment


@dataclass(frozen=True)
class Farm:
    client: Client
    address: str
    threads: int  # of each task
    device: str

    def inspect(self, paths: Sequence[Path]) -> None:
        """Refuses workers that could not do a task, before anything is written. Tasks check those that come later."""
        arguments = models_hash(), self.device, [str(path.absolute()) for path in paths]
        with self._faults():
            answers = self.client.run(_remote_call(), "inspect", *arguments, on_error="return")
            for answer in answers.values():
                if isinstance(answer, BadInput | ImportError):  # any other is from a worker that has just died
                    raise answer
        if not answers:
            logging.getLogger("wetgate").warning("wetgate: %s has no workers yet; waiting for some", self.address)

    def restore(self, runner: BlockRunner, job: Job, runs: Sequence[Sequence[int]], writing: bool) -> Iterator[int]:
        """Records runs of frames, and puts their files in OUT if `writing`. Yields the number in each block done."""
        from distributed import as_completed

        record, call = runner.record, _remote_call()
        (record.staging / JOB).write_text(job.as_json(), "utf-8")

        def submitted(place: int, span: Span) -> Any:
            context = context_of(runner.reel, runner.sidecars, span, job.settings)
            arguments = str(record.staging), *span, context, writing, self.threads, self.device
            key = f"wetgate-{record.staging.name}-{place}"
            return self.client.submit(call, "restore", *arguments, key=key, priority=-place, retries=RETRIES)

        with self._faults():
            spans = tasks(runs, max(1, sum(self.client.nthreads().values())), MOST_BLOCKS)
            for future in as_completed([submitted(*each) for each in enumerate(spans)], self.client.loop):
                folder = record.staging / future.result()
                future.release()  # or it would be done again if its worker died
                yield from taken_in(folder, record, job.form, writing=writing, finished=True)

    @contextmanager
    def _faults(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError

        try:
            yield
        except ImportError as error:
            trouble = f"a worker of {self.address} cannot run wetgate {wetgate.__version__} ({error})"
            raise BadInput(f"{trouble}; install it on them all") from error
        except KilledWorker as error:
            raise OSError("every worker that was given one of the tasks died; they may lack memory") from error
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise OSError(f"the scheduler at {self.address} went away") from error


@contextmanager
def connected(address: str, threads: int, device: str) -> Iterator[Farm]:
    if not find_spec("distributed"):
        raise BadInput("a scheduler needs the farm extra: pip install '.[farm]' in wetgate's source folder")
    if not isinstance(address, str) or not address.strip():
        raise BadInput(f"scheduler must be an address, such as tcp://head:8786, not {address!r}")
    from distributed import Client
    from distributed.utils import silence_logging_cmgr

    with silence_logging_cmgr(logging.CRITICAL), ExitStack() as stack:  # Dask logs a traceback beside each error
        try:
            client = stack.enter_context(Client(address.strip(), set_as_default=False))
        except (OSError, ValueError, TypeError, OverflowError) as error:
            reason = str(error).partition("\n")[0]
            raise BadInput(f"no Dask scheduler answers at {address} ({reason})") from error
        yield Farm(client, address, threads, device)


def _remote_call() -> Callable[..., Any]:
    """Dask sends a local function by value. So the scheduler needs no wetgate, and a worker's is checked before use."""
    version = wetgate.__version__

    def call(name: str, *arguments: Any) -> Any:
        from pkgutil import resolve_name

        if (installed := resolve_name("wetgate:__version__")) != version:
            raise ImportError(f"it has {installed}")
        return resolve_name(f"wetgate.jobs.farm_tasks:{name}")(*arguments)

    return call
