"""The entry point."""

import sys
from contextlib import nullcontext
from importlib import import_module


def main() -> None:
    # The workers take longest to load, so a crawl has them start before anything else does.
    words = [word for word in sys.argv[1:] if word != "--quiet"]
    is_crawl = words[:1] == ["crawl"] and not {"-h", "--help", "--ray"} & set(words)
    forkserver = import_module("crawlrank.crawler.workers.forkserver") if is_crawl else None
    with forkserver.FORKSERVER.in_use() if forkserver else nullcontext():
        import_module("crawlrank.cli.main").main()


if __name__ == "__main__":
    main()
