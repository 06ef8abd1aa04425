"""Text in a CSV file, which a spreadsheet must not take for a formula."""

import re


def csv_text(text: str) -> str:
    """A spreadsheet would run text that starts as a formula does, so that gets an apostrophe."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_formula and not re.fullmatch(r"[-+][0-9]+(\.[0-9]+)?", text) else text


def from_csv_text(cell: str) -> str:
    return cell[1:] if cell and csv_text(cell[1:]) == cell else cell
