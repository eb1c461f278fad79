"""Naming the cause of a failed request. No credential may find its way into a reason."""

import os
import socket
import ssl

import aiohttp

from crawlrank.config.causes import Cause
from crawlrank.config.settings import Settings
from crawlrank.config.statuses import is_retried
from crawlrank.crawler.fetch.addresses import PRIVATE_ADDRESS, lookup_failure
from crawlrank.crawler.fetch.content_codings import BadCoding, CutShort, TooLarge
from crawlrank.crawler.fetch.framing import Malformed
from crawlrank.crawler.messages import Visit


def describe(error: Exception, settings: Settings, *, answered: bool, is_proxied: bool) -> Visit:
    if isinstance(error, aiohttp.ClientHttpProxyError):  # to CONNECT
        cause = Cause.PROXY if is_retried(error.status) else Cause.PROXY_REFUSED
        wait = error.headers.get("Retry-After") if error.headers else None
        return Visit(cause=cause, reason=f"the proxy answered {error.status}", retry_after=wait)
    if isinstance(error, aiohttp.ClientConnectorError):
        cause, reason = _describe_connection(error, is_proxied)
    else:
        cause, reason = _describe_exchange(error, settings, answered)
    return Visit(cause=cause, reason=reason)


def _describe_exchange(error: Exception, settings: Settings, answered: bool) -> tuple[Cause, str]:
    if isinstance(error, TooLarge):
        return Cause.TOO_LARGE, f"body larger than --max-bytes ({settings.max_bytes:,})"
    if isinstance(error, TimeoutError):
        return (
            Cause.SLOW_BODY if answered else Cause.TIMEOUT,
            f"timeout after {settings.timeout:g} s",
        )
    if isinstance(error, BadCoding):
        return Cause.BAD_ENCODING, "the body could not be decompressed"
    if isinstance(error, CutShort):
        return Cause.CUT_OFF, "the compressed body is cut short"
    if isinstance(error, Malformed):
        return Cause.MALFORMED, f"malformed HTTP response: {error}"
    if isinstance(error, aiohttp.ClientResponseError):
        cause = error.message.strip().partition("\n")[0].partition(": b")[0].strip(": ")
        return Cause.MALFORMED, f"malformed HTTP response: {cause[:80]!a}"
    if isinstance(error, ValueError):
        return Cause.INVALID_URL, "the URL cannot be requested"
    if not isinstance(error, aiohttp.ClientError | OSError):
        return Cause.MALFORMED, f"unreadable response ({type(error).__name__})"
    return (
        Cause.CUT_OFF,
        f"connection closed {'in mid-body' if answered else 'without an answer'}",
    )


def _describe_connection(
    failure: aiohttp.ClientConnectorError, is_proxied: bool
) -> tuple[Cause, str]:
    if isinstance(failure, aiohttp.ClientConnectorCertificateError):
        why = getattr(failure.certificate_error, "verify_message", "not valid")
        return Cause.CERTIFICATE, f"TLS certificate rejected: {why}"
    error = failure.os_error
    if isinstance(error, ssl.SSLError):
        return Cause.TLS, f"TLS failed: {(error.reason or 'no reason given').lower()}"
    if PRIVATE_ADDRESS in str(error):  # several attempts' errors arrive merged into one
        return Cause.PRIVATE_ADDRESS, PRIVATE_ADDRESS
    if isinstance(error, socket.gaierror):
        cause, reason = Cause.DNS, lookup_failure(error)
    else:
        cause = Cause.CONNECTION
        reason = os.strerror(error.errno).lower() if error.errno else "connection failed"
    return (Cause.PROXY, f"proxy: {reason}") if is_proxied else (cause, reason)
