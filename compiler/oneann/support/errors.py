"""The errors that users see."""

import errno
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

NO_ROOM_ON_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class OneannError(Exception):
    """The base of every error that oneann raises on purpose."""


class InputError(OneannError, ValueError):
    """The input is wrong. The message gives the place and the cause."""


class LimitError(OneannError):
    """The question stayed open. The message gives the cause, and the options that would help."""

    def __init__(self, cause: str, limits: Mapping[str, float] | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.limits = dict(limits or {})
        """The fields of `Limits` that are worth raising, with their values now. Often none is."""

    def __str__(self) -> str:
        options = [
            f"{option_name(name)} (now {f'{now:g} seconds' if name == 'timeout' else f'{now:,}'})"
            for name, now in self.limits.items()
        ]
        return self.cause + f"; raise {' or '.join(options)}" * bool(options)


class NoExactValueError(LimitError):
    """A value is not algebraic, so it can only be enclosed."""


class UndecidedError(OneannError):
    """An undecided verdict was used as a truth value."""


class InputWarning(UserWarning):
    """The input was read, but the tool that it comes from reads it differently."""


class located:
    """Put a file name or a key before the message of any InputError.

    A reader enters one for each key of a file, and a class is three times as quick as a generator.
    """

    __slots__ = ("_place",)

    def __init__(self, place: str) -> None:
        self._place = place

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, InputError):
            error.args = (f"{printable(self._place)}: {error}",)


def option_name(limit: str) -> str:
    return "--" + limit.replace("_", "-")


def quoted(text: object) -> str:
    """Users' text for a message: on one line, short, and without control characters."""
    shown = str(text)
    shown = shown if len(shown) <= 60 else shown[:57] + "..."
    return f'"{printable(shown)}"'


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Iterable[object]) -> str:
    shown = [quoted(name) for name in names]
    return ", ".join(shown[:12]) + (f" and {len(shown) - 12} more" if len(shown) > 12 else "")


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not known, with the nearest one that is."""
    folded = {candidate.lower(): candidate for candidate in known}
    nearest = get_close_matches(str(name).lower()[:100], folded, n=1, cutoff=0.5)
    hint = f" (did you mean {quoted(folded[nearest[0]])}?)" if nearest else ""
    return InputError(f"unknown {what} {quoted(name)}{hint}")


def too_large(what: str, limit: int) -> InputError:
    return InputError(f"{what} is past the limit of {limit:,}")
