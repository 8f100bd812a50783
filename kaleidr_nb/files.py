"""Writing a file so that a failure never leaves half of one."""

from __future__ import annotations

import os
import shutil
import uuid

from .arguments import as_path
from .errors import UsageError


def replace_file(path: str | os.PathLike[str], text: str) -> None:
    target = as_path(path).resolve()
    draft = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        with draft.open("x", encoding="utf-8", errors="replace", newline="") as file:
            try:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
                if target.exists():
                    shutil.copymode(target, draft)
                file.close()
                draft.replace(target)
            finally:
                file.close()
                draft.unlink(missing_ok=True)
    except OSError as problem:
        raise UsageError(f"{path} cannot be written: {problem.strerror}.", "Choose another path.") from None
