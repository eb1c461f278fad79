"""Which certificate authorities are trusted: the system's, or those that the variables name."""

import os
import ssl
from functools import lru_cache
from pathlib import Path

from crawlrank.config.errors import UsageError
from crawlrank.config.settings import Settings

_FILES, _FOLDERS = ("SSL_CERT_FILE", "CURL_CA_BUNDLE"), "SSL_CERT_DIR"


def variables() -> dict[str, str]:
    """With absolute paths, as the workers may be in another folder."""
    return {
        name: os.pathsep.join(
            str(Path(path).absolute()) for path in value.split(os.pathsep) if path
        )
        for name in (*_FILES, _FOLDERS)
        if (value := os.environ.get(name))
    }


def tls_context(settings: Settings) -> ssl.SSLContext:
    """As in OpenSSL, a file takes the place of the system's file, and a folder of its folder."""
    system = ssl.get_default_verify_paths()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # a file may hold no root, as for curl
    context.set_alpn_protocols(["http/1.1"])
    files = _files(settings)
    for path, variable in files.items():
        _load(context, variable, path)
    if not files and Path(system.openssl_cafile).is_file():
        context.load_verify_locations(system.openssl_cafile)
    for folder in _folders(settings) or [system.openssl_capath]:
        context.load_verify_locations(capath=folder)
    return context


def check_variables(settings: Settings) -> None:
    _folders(settings)
    for path, variable in _files(settings).items():
        _check_file(variable, path, os.access(path, os.R_OK) and Path(path).stat().st_mtime_ns)


@lru_cache(maxsize=4)  # a system's bundle takes 30 ms to load
def _check_file(variable: str, path: str, _modified: int) -> None:
    _load(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), variable, path)


def _load(context: ssl.SSLContext, variable: str, path: str) -> None:
    try:
        context.load_verify_locations(path)
    except OSError as error:
        why = "it is no file of PEM certificates" if isinstance(error, ssl.SSLError) else None
        raise UsageError(f"cannot use {variable}={path}: {why or error.strerror}") from None


def _files(settings: Settings) -> dict[str, str]:
    return {path: name for name in reversed(_FILES) if (path := _value(settings, name))}


def _folders(settings: Settings) -> list[str]:
    value = _value(settings, _FOLDERS)
    folders = [
        folder for folder in value.split(os.pathsep) if folder and os.access(folder, os.X_OK)
    ]
    if value and not folders:
        raise UsageError(f"cannot use {_FOLDERS}={value}: it is no folder that can be read")
    return folders


def _value(settings: Settings, variable: str) -> str:
    """On a cluster, a node that lacks the driver's path goes by its own variable."""
    given = dict(settings.variables).get(variable, "")
    is_here = any(path and os.access(path, os.F_OK) for path in given.split(os.pathsep))
    return given if is_here else os.environ.get(variable, "")
