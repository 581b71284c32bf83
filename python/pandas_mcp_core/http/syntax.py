"""Hosts, origins and tokens, as an owner or a request writes them.

Each function gives the one spelling that is compared, or raises ValueError. The grammar is narrower than a URL
parser's, so that nothing with a user name, a backslash or a second host in it passes for a host.
"""

import re

# Patterns stay text, so that a command that serves nothing never compiles them.
_AUTHORITY = r"(?P<host>[a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.?|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?"
_URL = rf"(?P<scheme>[a-z][a-z0-9+.-]*)://{_AUTHORITY}(?P<path>/[a-z0-9._~%/@+-]*)?"
_DEFAULT_PORTS = {"http": 80, "https": 443}


def _match(pattern: str, text: str) -> re.Match[str]:
    if not (match := re.fullmatch(pattern, text, re.IGNORECASE | re.ASCII)):
        raise ValueError(text)
    return match


def port(text: str) -> int:
    if not 0 <= (number := int(text)) < 1 << 16:
        raise ValueError(text)
    return number


def token(text: str) -> str:
    return _match(r"[!-~]+", text)[0]


def host_of(authority: str) -> str:
    """The name in `name` or `name:port`; an IPv6 address loses its brackets."""
    return _match(_AUTHORITY, authority)["host"].lower().strip("[]").removesuffix(".")


def authority_of(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _bracketed(text: str) -> str:
    return f"[{text}]" if text.count(":") > 1 and not text.startswith("[") else text


def listening_address(text: str) -> str:
    if _match(_AUTHORITY, _bracketed(text))["port"]:
        raise ValueError(text)
    return host_of(_bracketed(text))


def host_pattern(text: str) -> str:
    """A name, or `*.` and a domain. Owners paste URLs here, so a scheme and a port are taken and left out."""
    if text.startswith("*."):
        return f"*.{host_of(text[2:])}"
    return host_of(_match(_URL, text)["host"] if "://" in text else _bracketed(text))


def _origin(url: re.Match[str]) -> str:
    scheme = url["scheme"].lower()
    shown = f":{port(url['port'])}" if url["port"] and int(url["port"]) != _DEFAULT_PORTS.get(scheme) else ""
    return f"{scheme}://{url['host'].lower()}{shown}"


def origin(text: str) -> str:
    """As a browser sends it: in lower case, with no default port and no closing slash."""
    if (url := _match(_URL, text))["path"] not in (None, "/"):
        raise ValueError(text)
    return _origin(url)


def origin_of(url: str) -> str:
    return _origin(_match(_URL, url))


def base_url(text: str) -> str:
    if (url := _match(_URL, text))["scheme"].lower() not in _DEFAULT_PORTS:
        raise ValueError(text)
    return _origin(url) + (url["path"] or "").rstrip("/")
