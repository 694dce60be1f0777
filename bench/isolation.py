"""Each measurement gets a process of its own.

The libraries read their settings once, and a crash should lose only one row. The process is
forked, so it shares the data that its parent prepared. The parent never loads a contender.
"""

import os
import pickle
import signal
import sys
import traceback
from collections.abc import Callable, Mapping
from typing import TypeVar

from bench.problem import WrongResultError
from bench.runners.base import AbsentError, RunnerError

Result = TypeVar("Result")

KNOWN_ERRORS = (AbsentError, RunnerError, WrongResultError)


def isolated(environment: Mapping[str, str], work: Callable[[], Result]) -> Result:
    """Returns what `work` returns in a new process, or raises what it raises."""
    sys.stdout.flush()
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.environ.update(environment)
            outcome: object
            try:
                outcome = work()
            except KNOWN_ERRORS as error:
                outcome = error
            with open(writer, "wb") as pipe:
                pickle.dump(outcome, pipe)
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(0)

    os.close(writer)
    with open(reader, "rb") as answers:
        answer = answers.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if not answer:
        cause = signal.Signals(-status).name if status < 0 else "no result"
        raise RunnerError(f"the measuring process ended with {cause}")
    result: Result = pickle.loads(answer)
    if isinstance(result, KNOWN_ERRORS):
        raise result
    return result
