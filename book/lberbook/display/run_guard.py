"""Stop a run of a notebook at its first error, so that no later cell acts on stale variables."""

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import ExecutionResult
from IPython.display import display

# By default a kernel cancels only the requests that it has received when a cell fails. After an
# immediate error, such as a syntax error, the rest of Run All has not arrived yet.
_CANCELLATION_SECONDS = 1.0
# Run All scrolls to the last cell. JupyterLab binds `element` to the output that holds the script.
_SCROLL_TO_OUTPUT = "setTimeout(() => element.scrollIntoView({block: 'center'}), 500)"

_errors: list[BaseException] = []


class EarlierStepError(RuntimeError):
    """A cell was refused because an earlier one failed."""

    def _render_traceback_(self) -> list[str]:
        """IPython's hook: show the message with no traceback."""
        return [str(self)]


def start_guarded_run() -> None:
    """Record errors from now on. Call it in the cell after the parameters, whose error counts."""
    _errors.clear()
    shell = get_ipython()
    if shell is None:
        return
    if kernel := getattr(shell, "kernel", None):
        kernel.stop_on_error_timeout = _CANCELLATION_SECONDS
    # IPython ignores a callback that is already registered.
    shell.events.register("post_run_cell", _record_error)
    if shell.last_execution_result is not None:
        _record_error(shell.last_execution_result)
    check_earlier_steps()


def check_earlier_steps() -> None:
    """Raise if a cell has failed since the parameters were set."""
    if _errors:
        error = _errors[0]
        if isinstance(error, EarlierStepError):
            raise error
        raise EarlierStepError(
            "This step did not run, because an earlier one failed. Correct it, and then choose "
            f"Run All Cells. Its error was {type(error).__name__}: {error}"
        )


def _record_error(result: ExecutionResult) -> None:
    if error := result.error_before_exec or result.error_in_exec:
        if not _errors:
            display({"application/javascript": _SCROLL_TO_OUTPUT}, raw=True)  # type: ignore[no-untyped-call]
        _errors.append(error)
