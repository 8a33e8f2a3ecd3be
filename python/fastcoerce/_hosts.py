"""The host of a URL, as a client would look it up."""

from __future__ import annotations

import fnmatch
import ipaddress
import re
from urllib.parse import urlsplit

_HOST_NAME = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*")


def normalised(host: str) -> str:
    """`host` in lower-case ASCII, as IDNA spells it. Raises `ValueError` if it has no such spelling."""
    return str.lower(host if str.isascii(host) else host.encode("idna").decode()).removesuffix(".")


def host_of(url: object) -> str | None:
    """The normalised host of an HTTP(S) URL, unless clients could disagree about it."""
    if not isinstance(url, str) or not url.isprintable() or " " in url:
        return None
    try:
        parts = urlsplit(url)
        host, _ = normalised(parts.hostname or ""), parts.port
        if ":" in host:
            ipaddress.IPv6Address(host)
        elif not _HOST_NAME.fullmatch(host):
            return None
    except ValueError:
        return None
    # A browser ends the host at a backslash; `urlsplit` does not.
    return host if parts.scheme in ("http", "https") and "\\" not in parts.netloc else None


def domain_matches(url: object, pattern: str) -> bool:
    host = host_of(url)
    return host is not None and fnmatch.fnmatchcase(host, normalised(pattern))
