"""What the methods of `Database` share."""

import os
from pathlib import Path
from typing import Self

from crawlrank.jobs.reading import Reader

File = str | os.PathLike[str]


class Handle:
    def __init__(self, path: File) -> None:
        self.path = Path(path)
        self._reader = Reader(self.path)

    def __repr__(self) -> str:
        return f"crawlrank.open({str(self.path)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass
