"""Which network addresses a crawl may connect to."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from crawlrank.crawler.messages import Endpoint

PRIVATE_ADDRESS = "private address (see --allow-private)"
NAME_NOT_FOUND = "host name not found"

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_NOT_GLOBAL = ip_network("192.0.0.0/24")  # older Pythons take most of it for global


def endpoint(address: str, port: int) -> Endpoint:
    """The form in which addresses are compared. Ports 80 and 443 count as one."""
    parsed = ip_address(address.partition("%")[0])
    return str(getattr(parsed, "ipv4_mapped", None) or parsed), 80 if port == 443 else port


def is_public(address: str) -> bool:
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        # These forms carry an IPv4 address, and that decides.
        if parsed in _NAT64:
            parsed = IPv4Address(parsed.packed[-4:])
        elif embedded := parsed.ipv4_mapped or parsed.sixtofour:
            parsed = embedded
        elif parsed.teredo or parsed not in _GLOBAL_UNICAST:
            return False
    return parsed.is_global and not parsed.is_multicast and parsed not in _NOT_GLOBAL


def lookup_failure(error: OSError) -> str:
    """NAME_NOT_FOUND if the name service has said so. Any other failure may pass."""
    is_final = error.errno in (socket.EAI_NONAME, socket.EAI_NODATA)
    return NAME_NOT_FOUND if is_final else "the name service gave no answer"


def may_connect(target: Endpoint, trusted: set[Endpoint]) -> bool:
    return target in trusted or is_public(target[0])
