"""The logger, and progress: a bar on a terminal, and otherwise an occasional log line."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("lexprop")

SECONDS_PER_LINE = 10


@contextmanager
def report_progress(task: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yield `advance(step_count=1, note="")`. Progress is shown only at the log level INFO."""
    if log.isEnabledFor(logging.INFO) and sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(desc=task, total=total, leave=False, delay=0.5, unit="") as bar:

            def update_bar(step_count: int = 1, note: str = "") -> None:
                bar.set_postfix_str(note, refresh=False)
                bar.update(step_count)

            yield update_bar
        return

    completed_count, last_log_time = 0, time.monotonic()

    def write_line(step_count: int = 1, note: str = "") -> None:
        nonlocal completed_count, last_log_time
        completed_count += step_count
        if time.monotonic() - last_log_time > SECONDS_PER_LINE:
            last_log_time = time.monotonic()
            count = f"{completed_count:,}" + ("" if total is None else f" of {total:,}")
            log.info("%s: %s", task, f"{count}, {note}" if note else count)

    yield write_line
