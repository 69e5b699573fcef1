"""The log: one JSON object a line, on stderr.

Any text may quote a secret, so a line has only words that varstack or gunicorn chose. Of an exception
it has the type and the frames, and of another library's message the template without its arguments.
"""

import logging
import os
import sys
import threading
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from types import TracebackType

import msgspec
from flask import has_request_context

from varstack.api.requests import request_id

log = logging.getLogger(__name__)

_TRUSTED_LOGGERS = ("varstack", "gunicorn")
_STDERR = 2


def write_line(level: str, message: str, **fields: object) -> None:
    """Write a line in one call, so that workers' lines don't mingle. A failure stops no request."""
    line = {"time": datetime.now(UTC), "level": level, "message": message, "pid": os.getpid(), **fields}
    with suppress(OSError):
        os.write(_STDERR, msgspec.json.encode(line) + b"\n")


class JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, object] = {"logger": record.name}
        if has_request_context():
            fields["request_id"] = request_id()
        if record.exc_info and (failure := record.exc_info[1]):
            fields["exception"] = type(failure).__name__
            fields["frames"] = [
                f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}"
                for frame, line in traceback.walk_tb(failure.__traceback__)
            ]
        write_line(record.levelname.lower(), _message(record), **fields)


def _message(record: logging.LogRecord) -> str:
    if not isinstance(record.msg, str):
        return type(record.msg).__name__
    text = record.getMessage() if record.name.partition(".")[0] in _TRUSTED_LOGGERS else record.msg
    return text.encode(errors="replace").decode()


def start_logging(level: str) -> None:
    """Set up the log for this process and its children, with Python's reports of uncaught exceptions."""
    logging.basicConfig(level=logging.WARNING, handlers=[JsonHandler()], force=True)
    for name in _TRUSTED_LOGGERS:
        logging.getLogger(name).setLevel(level.upper())
    logging.captureWarnings(True)
    sys.excepthook = _log_uncaught
    threading.excepthook = lambda raised: _log_uncaught(raised.exc_type, raised.exc_value, None)
    sys.unraisablehook = lambda raised: _log_uncaught(raised.exc_type, raised.exc_value, None)


def _log_uncaught(_kind: type[BaseException], failure: BaseException | None, _: TracebackType | None) -> None:
    log.error("uncaught exception", exc_info=failure)
