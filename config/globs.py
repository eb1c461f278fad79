"""URL patterns, as used by --include, --exclude, --allow-trap and topics."""

import fnmatch
import re
import string
from collections.abc import Callable, Iterable
from urllib.parse import quote


def url_matcher(globs: Iterable[str]) -> Callable[[str], object]:
    """A test for whether a URL matches any of the globs.

    `*` is the only wildcard, since `?` and `[` are ordinary in URLs. A glob is compared with the
    whole URL, with the URL from its host on, and with the URL from its path on.
    """
    forms = {form for glob in globs for form in (glob, quote(glob, safe=string.punctuation))}
    patterns = [fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", form)) for form in sorted(forms)]
    return re.compile(f"(?:https?://(?:[^/]*+)?)?(?:{'|'.join(patterns) or '(?!)'})").match
