"""Hadoop's glob syntax: `*`, `?`, `[a-c]`, `[^a]`, `{a,b}`, and a backslash to escape."""

import re
from fnmatch import fnmatchcase

_SPECIAL = re.compile(r"[*?\[\]{}\\]")
_INNERMOST_BRACES = re.compile(r"(?<!\\)\{((?:\\.|[^{}\\])*)\}")


def is_pattern(text: str) -> bool:
    return _SPECIAL.search(text) is not None


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def alternatives(pattern: str) -> list[str]:
    """Multiply out the braces, which may nest and may span folders."""
    braces = _INNERMOST_BRACES.search(pattern)
    if braces is None:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    choices = re.split(r"(?<!\\),", braces[1])
    return [each for choice in choices for each in alternatives(before + choice + after)]


def matches(name: str, pattern: str) -> bool:
    """Match one name against a pattern without braces."""
    return fnmatchcase(name, re.sub(r"\\(.)|\[\^", _in_fnmatch_syntax, pattern))


def _in_fnmatch_syntax(token: re.Match[str]) -> str:
    return f"[{token[1]}]" if token[1] else "[!"
