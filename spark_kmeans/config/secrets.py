"""Keep passwords and tokens out of everything that is written or printed."""

import re
from collections.abc import Mapping

HIDDEN = "***"

_SECRET_NAME = r"pass|pwd|secret|token|credential|auth|key|sig|sas|jaas"
_IN_TEXT = (
    re.compile(r"://[^/:@\s]*:(?P<secret>[^\s]+)@"),  # scheme://user:password@host
    re.compile(r"://(?P<secret>[^/:@\s]{20,})@"),  # scheme://token@host
    re.compile(r"jdbc:oracle:\w+:[^/\s]+/(?P<secret>[^@\s]+)@"),
    re.compile(
        rf"(?i)[?&;:,(\s][\w.-]*(?:{_SECRET_NAME})[\w.-]*="
        r"""(?P<secret>\{[^}]*\}|"[^"]*"|'[^']*'|[^&;\s]+)"""
    ),
)
# Any connector may invent a name for its secret, so only these options are ever stored.
_PLAIN_OPTIONS = {"url", "dbtable", "driver", "user", "path", "table", "fetchsize"}


def redact(text: str) -> str:
    """Hide the credentials in any URL or connection string within the text."""
    for pattern in _IN_TEXT:
        text = pattern.sub(lambda found: _hide(found, found.span("secret")), text)
    return text


def redact_options(options: Mapping[str, str]) -> dict[str, str]:
    return {
        key: redact(value) if key.lower() in _PLAIN_OPTIONS else HIDDEN
        for key, value in options.items()
    }


def redact_message(message: str, source: str, options: Mapping[str, str]) -> str:
    """Also hide the secrets themselves, since a driver may quote them in any form."""
    secrets = [value for key, value in options.items() if re.search(_SECRET_NAME, key, re.I)]
    for text in (source, *options.values()):
        secrets += [found["secret"] for pattern in _IN_TEXT for found in pattern.finditer(text)]
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        message = message.replace(secret, HIDDEN)
    return redact(message)


def _hide(found: re.Match[str], span: tuple[int, int]) -> str:
    return found.string[found.start() : span[0]] + HIDDEN + found.string[span[1] : found.end()]
