"""Which addresses an entity's request may go to. Pure: the client resolves names and asks about each address."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from nullspace_actors.errors import BadInput

AddressRange = IPv4Network | IPv6Network

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# `is_global` lets these through, on some or all versions of Python.
_NEVER_PUBLIC = (
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("2002::/16"),  # 6to4, a tunnel to any IPv4 address
    ip_network("3fff::/20"),  # documentation
)


def address_range(text: str) -> AddressRange:
    try:
        return ip_network(text.strip(), strict=False)
    except ValueError:
        raise BadInput(f"{text!r} is not an IP address or a range such as 127.0.0.0/8") from None


def may_connect(address: str, listed: Iterable[AddressRange] = ()) -> bool:
    """True for a public address, and for one that the operator has listed."""
    target = _destination(ip_address(address))
    return _is_public(target) or any(target in network for network in listed)


def _destination(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv4 address that is written as IPv6 is judged as what it reaches."""
    if isinstance(address, IPv4Address):
        return address
    return IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    routed = address.version == 4 or address in _GLOBAL_UNICAST
    special = address.is_multicast or any(address in network for network in _NEVER_PUBLIC)
    return routed and address.is_global and not special


def is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return url.isprintable() and parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
