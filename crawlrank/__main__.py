"""The entry point."""

import sys
from contextlib import ExitStack
from importlib import import_module


def main() -> None:
    # The workers take longest to load, so a crawl has them start before anything else does.
    words = [word for word in sys.argv[1:] if word != "--quiet"]
    is_crawl = words[:1] == ["crawl"] and not {"-h", "--help", "--ray"} & set(words)
    with ExitStack() as stack:
        if is_crawl:
            from crawlrank.crawler.workers.forkserver import FORKSERVER

            FORKSERVER.start_as_copy()
            stack.enter_context(FORKSERVER.in_use())
        import_module("crawlrank.cli.main").main()


if __name__ == "__main__":
    main()
