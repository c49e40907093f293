"""Where a result goes, and replacing a file so that it is at every moment either whole and old, or whole and new."""

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

from xlmine.errors import XlmineError

WRITABLE = (".xlsx", ".xlsm")


def choose_output(path: Path, output: Path | None, in_place: bool) -> Path:
    suffix = ".xlsm" if path.suffix.lower() == ".xlsm" else ".xlsx"
    same = output is not None and output.exists() and output.samefile(path)
    if in_place:
        if output is not None and not same:
            raise XlmineError("Give either -o or --in-place, not both.")
        if path.suffix.lower() not in WRITABLE:
            raise XlmineError(f'"{path.name}" cannot hold new sheets. Write to a new .xlsx file (-o).')
        return path
    if output is None:
        return path.with_name(f"{path.stem}-xlmine{suffix}")
    if output.is_dir():
        raise XlmineError(f'"{output}" is a folder. Name the file to write, such as {output / f"results{suffix}"}.')
    if output.suffix.lower() != suffix:
        why = ", which keeps the macros" * (suffix == ".xlsm")
        raise XlmineError(f'The output must be an {suffix} file{why}. Write to "{output.with_suffix(suffix)}".')
    if same:
        raise XlmineError(f'"{output}" is the input. Write to another file, or ask for it to be changed (--in-place).')
    return output


def check_writable(path: Path) -> None:
    """Refuse early what would fail, or be undone by another program's next save."""
    if not path.parent.is_dir():
        raise XlmineError(
            f'There is no folder "{path.parent}" to write "{path.name}" into. Make it, or choose another.'
        )
    if path.is_dir():
        raise XlmineError(f'"{path}" is a folder. Write to another file (-o).')
    if not path.exists():
        return
    if not path.stat().st_mode & stat.S_IWUSR:
        raise XlmineError(f'"{path}" is read-only. Allow changes to it, or write to another file (-o).')
    for lock in (f"~${path.name}", f".~lock.{path.name}#"):
        if os.path.lexists(path.with_name(lock)):
            raise XlmineError(
                f'"{path}" is open in Excel or another program. Close it there, or write to another file (-o). '
                f'(If it is not open, delete the leftover "{lock}" beside it.)'
            )
    path.open("r+b").close()


def spare_name(path: Path) -> Path:
    names = (path.with_name(f"{path.stem}-old{number}{path.suffix}") for number in count(1))
    return next(name for name in names if not name.exists())


@contextmanager
def explaining(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into a message."""
    try:
        yield
    except OSError as error:
        if isinstance(error, PermissionError):
            cause = "it is open in another program, or you may not write there. Close it"
        elif error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            cause = "the disk is full. Free some space"
        else:
            cause = f"{(error.strerror or str(error)).lower()}. Try again"
        raise XlmineError(f'Cannot write "{path}": {cause}, or write elsewhere (-o). Nothing was changed.') from None


@contextmanager
def replacing(path: Path, keep_as: Path | None = None) -> Iterator[IO[bytes]]:
    """A new file that takes the place of `path` once it is complete and on disk. The old one may be kept."""
    path = path.resolve()
    partial = path.with_name(f".xlmine-{secrets.token_hex(4)}.tmp")
    try:
        with partial.open("xb") as file:
            if path.exists():
                # Some network and removable drives have no permissions to set.
                with suppress(OSError):
                    shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if keep_as:
            path.rename(keep_as)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
