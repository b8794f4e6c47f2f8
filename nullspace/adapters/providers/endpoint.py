"""Where a provider is and the key to it. Both come from the operator's environment, never from a scenario."""

import base64
import difflib
import socket
from collections.abc import Mapping
from functools import cache
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

import attrs

from nullspace.adapters.providers.catalog import PROVIDERS, ProviderRow, row_of
from nullspace.adapters.providers.secrets import Secrets, secrets_in_url, user_and_password
from nullspace.adapters.web.guard import is_http_url
from nullspace_actors.errors import BadInput

_PRIVATE_RANGES = [
    ip_network(text)
    for text in (
        *("127.0.0.0/8", "0.0.0.0/32", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16"),
        "100.64.0.0/10",  # shared address space, which VPNs such as Tailscale use
        *("::/127", "fc00::/7", "fe80::/10"),
    )
]


@attrs.frozen
class Endpoint:
    provider: str
    row: ProviderRow
    protocol: str
    url: str = attrs.field(repr=False)
    headers: Mapping[str, str] = attrs.field(repr=False)
    key_variable: str
    secrets: Secrets = attrs.field(repr=False)

    @classmethod
    def from_environment(cls, provider: str, environ: Mapping[str, str]) -> "Endpoint":
        row, url = row_of(provider), base_url(provider, environ)
        if url is None:
            raise BadInput(missing_address(provider))
        own_variable = variable_of(provider, "KEY")
        usual = (*row.key_variables, own_variable)[0]
        variable = next((name for name in (own_variable, *row.key_variables) if _value(environ, name)), usual)
        key = _value(environ, variable)
        if not key and row.hosted:
            raise BadInput(f"{provider}/ models need a key: set {variable}")
        if not (key.isascii() and key.isprintable()):
            raise BadInput(f"{variable} holds a line break or another character that no key has")
        further = _further_headers(row, environ)
        credentials = [value.removeprefix("Bearer ") for value in further.values()]
        secrets = Secrets([key, *secrets_in_url(url), *credentials])
        headers = _key_header(row, variable, key) | further
        if login := user_and_password(url):
            headers["authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        return cls(provider, row, protocol_of(provider, environ), url, headers, variable, secrets)

    @property
    def address(self) -> str:
        """The URL without the parts that can hold a secret."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def variable_of(provider: str, part: str) -> str:
    return f"NULLSPACE_{provider.upper().replace('-', '_')}_{part}"


def protocol_of(provider: str, environ: Mapping[str, str]) -> str:
    return _value(environ, variable_of(provider, "PROTOCOL")) or row_of(provider).protocol


def base_url(provider: str, environ: Mapping[str, str]) -> str | None:
    """None if the provider has no usual address and the operator has given none."""
    row = row_of(provider)
    for variable in filter(None, (variable_of(provider, "URL"), row.url_variable)):
        if url := _value(environ, variable):
            if not is_http_url(url):
                raise BadInput(f"set {variable} to the address of the model server, such as http://127.0.0.1:8080/v1")
            parts = urlsplit(url)
            bare_path = row.bare_path if protocol_of(provider, environ) == row.protocol else ""
            return parts._replace(path=parts.path.rstrip("/") or bare_path).geturl()
    return row.url


def missing_address(provider: str) -> str:
    variable = row_of(provider).url_variable or variable_of(provider, "URL")
    advice = f"{provider}/ models need an address: set {variable} to that of the model server"
    similar = [] if provider in PROVIDERS else difflib.get_close_matches(provider, PROVIDERS, n=1)
    return f"{advice}, or did you mean {similar[0]}/?" if similar else advice


@cache
def is_private(url: str) -> bool:
    """Whether the address is on this machine or a private network. A name that does not resolve is not."""
    host = urlsplit(url).hostname or ""
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return False
    addresses = [ip_address(each[4][0]) for each in found]
    unmapped = [getattr(address, "ipv4_mapped", None) or address for address in addresses]
    return all(any(address in network for network in _PRIVATE_RANGES) for address in unmapped)


def _value(environ: Mapping[str, str], variable: str | None) -> str:
    return environ.get(variable or "", "").strip()


def _key_header(row: ProviderRow, variable: str, key: str) -> dict[str, str]:
    if not key:
        return {}
    if row.key_header and not variable.endswith("_TOKEN"):
        return {row.key_header: key}
    return {"authorization": f"Bearer {key}"}


def _further_headers(row: ProviderRow, environ: Mapping[str, str]) -> dict[str, str]:
    """The headers that the provider's own SDK takes from the environment."""
    pairs = [(name, _value(environ, variable)) for name, variable in row.header_variables.items()]
    pairs += [line.partition(":")[::2] for line in _value(environ, row.custom_headers_variable).splitlines()]
    return {name.strip().lower(): value.strip() for name, value in pairs if value.strip()}
