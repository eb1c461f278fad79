"""Naming the cause of a failed request. No credential may find its way into a reason."""

import os
import socket
import ssl
import zlib

import aiohttp
from aiohttp.http_exceptions import ContentEncodingError, HttpProcessingError

from crawlrank.config.causes import Cause
from crawlrank.config.settings import Settings
from crawlrank.crawler.addresses import PRIVATE_ADDRESS


class TooLarge(ValueError):
    pass


def describe(error: Exception, settings: Settings, *, answered: bool) -> tuple[Cause, str]:
    if isinstance(error, TooLarge):
        return Cause.TOO_LARGE, f"body larger than --max-bytes ({settings.max_bytes:,})"
    if isinstance(error, TimeoutError):
        return (
            Cause.SLOW_BODY if answered else Cause.TIMEOUT,
            f"timeout after {settings.timeout:g} s",
        )
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return Cause.PROXY_REFUSED, f"the proxy answered {error.status}"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = getattr(error.certificate_error, "verify_message", "not valid")
        return Cause.CERTIFICATE, f"TLS certificate rejected: {cause}"
    if isinstance(error, aiohttp.ClientConnectorError):
        return _describe_connection(error.os_error, through_proxy=bool(settings.proxy))
    if isinstance(error, zlib.error) or isinstance(error.__cause__, ContentEncodingError):
        return Cause.BAD_ENCODING, "the body could not be decompressed"
    if isinstance(error, HttpProcessingError | aiohttp.ClientResponseError):
        cause = error.message.strip().partition("\n")[0].partition(": b")[0].strip(": ")
        return Cause.MALFORMED, f"malformed HTTP response: {cause[:80]!a}"
    if isinstance(error, ValueError):
        return Cause.INVALID_URL, "the URL cannot be requested"
    if not isinstance(error, aiohttp.ClientError | OSError | EOFError):
        return Cause.MALFORMED, f"unreadable response ({type(error).__name__})"
    return (
        Cause.CUT_OFF,
        f"connection closed {'in mid-body' if answered else 'without an answer'}",
    )


def _describe_connection(error: OSError, *, through_proxy: bool) -> tuple[Cause, str]:
    if isinstance(error, ssl.SSLError):
        return Cause.TLS, f"TLS failed: {(error.reason or 'no reason given').lower()}"
    if PRIVATE_ADDRESS in str(error):  # several attempts' errors arrive merged into one
        return Cause.PRIVATE_ADDRESS, PRIVATE_ADDRESS
    if isinstance(error, socket.gaierror):
        cause, reason = Cause.DNS, "host name not found"
    else:
        cause = Cause.CONNECTION
        reason = os.strerror(error.errno).lower() if error.errno else "connection failed"
    return (Cause.PROXY, f"proxy: {reason}") if through_proxy else (cause, reason)
