"""In TOML, all that follows `[inputs]` is in that table, which is easy to forget.

A table may have an entry that is named like a top-level key. So this is looked for only once a file
is known to be wrong.
"""

from collections.abc import Iterable

from oneann.frontend.documents import Document
from oneann.support.errors import InputError, printable, quoted


def refuse_misplaced_keys(document: Document, keys: Iterable[str]) -> None:
    """Raise InputError if one of these top-level keys stands only in a table."""
    for key in keys:
        if key not in document and (path := _table_with(key, document)):
            raise InputError(
                f"the key {quoted(key)} stands under [{printable(path)}], and so belongs to that "
                "table: move it above the first [table] line"
            )


def _table_with(key: str, document: Document) -> str | None:
    """The name of a table, at the first or second level, that has the key."""
    for name, value in document.items():
        tables = value[-1:] if isinstance(value, list) else [value]
        for table in (table for table in tables if isinstance(table, dict)):
            if key in table:
                return name
            for inner, entry in table.items():
                if isinstance(entry, dict) and key in entry:
                    return f"{name}.{inner}"
    return None


def keys_of_texts(document: Document) -> set[str]:
    """The keys in its tables whose value is one that a top-level key could have.

    A neuron or a variable that is merely called "output" has a table or a number.
    """
    tables = [table for table in document.values() if isinstance(table, dict)]
    tables += [inner for table in tables for inner in table.values() if isinstance(inner, dict)]
    return {
        key
        for table in tables
        for key, value in table.items()
        if isinstance(value, str | list) or key == "textbook"
    }
