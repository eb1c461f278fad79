"""Naming the cause of a failed request. No credential may find its way into a reason."""

import os
import socket
import ssl
import zlib

import aiohttp
from aiohttp.http_exceptions import ContentEncodingError, HttpProcessingError

from crawlrank.config.settings import Settings
from crawlrank.crawler.addresses import PRIVATE_ADDRESS
from crawlrank.crawler.messages import Trouble


class TooLarge(ValueError):
    pass


def describe(error: Exception, settings: Settings, *, answered: bool) -> tuple[Trouble, str]:
    if isinstance(error, TooLarge):
        return Trouble.UNUSABLE, f"body larger than --max-bytes ({settings.max_bytes:,})"
    if isinstance(error, TimeoutError):
        trouble = Trouble.UNUSABLE if answered else Trouble.NO_ANSWER
        return trouble, f"timeout after {settings.timeout:g} s"
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return Trouble.NO_TRUST, f"the proxy answered {error.status}"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = getattr(error.certificate_error, "verify_message", "not valid")
        return Trouble.NO_TRUST, f"TLS certificate rejected: {cause}"
    if isinstance(error, aiohttp.ClientConnectorError):
        return _describe_connection(error.os_error, through_proxy=bool(settings.proxy))
    if isinstance(error, zlib.error) or isinstance(error.__cause__, ContentEncodingError):
        return Trouble.UNUSABLE, "the body could not be decompressed"
    if isinstance(error, HttpProcessingError | aiohttp.ClientResponseError):
        cause = error.message.strip().partition("\n")[0].partition(": b")[0].strip(": ")
        return Trouble.UNUSABLE, f"malformed HTTP response: {cause[:80]!a}"
    if isinstance(error, ValueError):
        return Trouble.UNUSABLE, "the URL cannot be requested"
    if not isinstance(error, aiohttp.ClientError | OSError | EOFError):
        return Trouble.UNUSABLE, f"unreadable response ({type(error).__name__})"
    return (
        Trouble.CUT_OFF,
        f"connection closed {'in mid-body' if answered else 'without an answer'}",
    )


def _describe_connection(error: OSError, *, through_proxy: bool) -> tuple[Trouble, str]:
    if isinstance(error, ssl.SSLError):
        return Trouble.NO_TRUST, f"TLS failed: {(error.reason or 'no reason given').lower()}"
    if PRIVATE_ADDRESS in str(error):  # several attempts' errors arrive merged into one
        return Trouble.NO_TRUST, PRIVATE_ADDRESS
    if isinstance(error, socket.gaierror):
        cause = "host name not found"
    else:
        cause = os.strerror(error.errno).lower() if error.errno else "connection failed"
    return Trouble.NO_CONNECTION, f"proxy: {cause}" if through_proxy else cause
