"""The guard is a pure function: nothing here opens a socket."""

from ipaddress import IPv4Address

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nullspace.adapters.web.guard import address_range, may_connect
from nullspace_actors.errors import BadInput

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.255.255.254 168.63.129.16 169.254.169.254
    172.16.0.1 172.31.255.255 192.0.0.192 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1 2001:db8::1
    2002:7f00:1::1 fc00::1 fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 ff0e::1
""".split()  # noqa: SIM905


@pytest.mark.parametrize("address", NOT_PUBLIC)
def test_what_is_not_public_is_refused(address):
    assert not may_connect(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::8.8.8.8"])
def test_public_addresses_pass(address):
    assert may_connect(address)


@settings(derandomize=True, max_examples=200)
@given(st.ip_addresses(v=4))
def test_writing_an_address_as_ipv6_changes_nothing(address: IPv4Address):
    assert may_connect(f"::ffff:{address}") == may_connect(f"64:ff9b::{address}") == may_connect(str(address))


def test_a_listing_opens_only_what_it_names():
    listed = [address_range("10.1.0.0/16"), address_range(" ::1 ")]
    passed = [a for a in ("10.1.2.3", "::ffff:10.1.2.3", "10.2.0.1", "::1", "127.0.0.1") if may_connect(a, listed)]
    assert passed == ["10.1.2.3", "::ffff:10.1.2.3", "::1"]


def test_a_listing_that_is_no_address_is_refused():
    with pytest.raises(BadInput, match="'intranet' is not an IP address"):
        address_range("intranet")
