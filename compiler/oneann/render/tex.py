"""Users' text and exact numbers in LaTeX, with no package needed."""

import re
import unicodedata

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_GREEK = {
    unicodedata.lookup(
        f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.upper()}".replace(
            "LAMBDA", "LAMDA"
        )
    ): name
    for name in _GREEK_NAMES.split()
}
_SPECIAL = {
    **{c: "\\" + c for c in "&%$#_{} "},
    **{c: rf"$\{name}$" for c, name in _GREEK.items()},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"{\char18}",  # after ! or ? it would be a ligature
    '"': r"{\char34}",  # babel makes it a command
    "…": r"\dots{}",
    "→": r"$\to$",
    "ε": r"$\varepsilon$",
    "∅": r"$\emptyset$",
}
_IN_EVERY_FONT = re.compile("[ -~À-ÏÑ-Ýß-ïñ-ýÿ]")
_SIGNS = {"*": r"\,", "*10": r"\cdot 10", "≈": r"{\approx}", "…": r"\dots"}
_TOKEN = re.compile(
    r"(?P<radical>sqrt|cbrt)\((?P<radicand>[^()]*)\)|\^(?P<exponent>-?\d+)|(?<=\d)e\+?(?P<ten>-?\d+)"
    r"|(?P<name>[^\W\d]\w*)|\*10|[*≈…]"
)


def text(words: str) -> str:
    """In typewriter type, and never read as a command."""
    return r"\texttt{" + "".join(map(_character, words)) + "}"


def printed_length(words: str) -> int:
    """The characters that pdfTeX prints for their `text`."""
    return sum(len(_code(c) or c) for c in words)


def _code(c: str) -> str | None:
    """What stands for a character that a font may lack."""
    return None if c in _SPECIAL or _IN_EVERY_FONT.match(c) else f"[U+{ord(c):04X}]"


def _character(c: str) -> str:
    if not (code := _code(c)):
        return _SPECIAL.get(c, c)
    # XeTeX and LuaTeX take any character, where pdfTeX would stop at one that it lacks.
    return rf"\ifdefined\Umathchar {c}\else{code}\fi{{}}" if c.isprintable() else code


def symbol(name: str) -> str:
    """A constant's name in mathematics: `rho` is ρ, and `w1` has a subscript."""
    match = re.fullmatch(r"([^\W\d_]+)_?([0-9]*)", name)
    stem = match and _GREEK.get(match[1], match[1])
    if not match or not stem or not stem.isascii():
        return rf"\mbox{{{text(name)}}}"
    if stem in _GREEK.values():
        stem = "\\" + stem
    elif len(stem) > 1:
        stem = rf"\mathit{{{stem}}}"
    return f"{stem}_{{{match[2]}}}" if match[2] else stem


def formula(numbers: str) -> str:
    """What `show` or `decimal` prints, as mathematics on one line."""

    def typeset(token: re.Match[str]) -> str:
        if token["radical"]:
            return rf"\sqrt{'[3]' * (token['radical'] == 'cbrt')}{{{formula(token['radicand'])}}}"
        if token["exponent"]:
            return f"^{{{token['exponent']}}}"
        if token["ten"]:
            return rf"\cdot 10^{{{token['ten']}}}"
        return symbol(token["name"]) if token["name"] else _SIGNS[token[0]]

    return _TOKEN.sub(typeset, numbers)
