"""Sentences and descriptions, block by block on all cores, in a fixed order."""

import bz2
import gzip
import lzma
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from cobayes.compute import Outcome, Progress, Task, thread_count
from cobayes.errors import InputError
from cobayes.relevance.text.passages import Passages
from cobayes.relevance.text.words import link_hashes, scan

_BLOCK = 1 << 21  # bytes
_DESCRIPTIONS = 2000  # a block
_LONGEST = 20_000  # words a line; the work on a line grows with its words times its links
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


class Corpus:
    """The text about `subjects`, whose positions are their ids."""

    def __init__(
        self,
        subjects: pl.Series,
        sentences: Path | None,
        descriptions: pl.DataFrame | None,
        progress: Progress,
    ) -> None:
        self.progress = progress
        self._path, self._subjects = sentences, subjects
        if descriptions is None:
            descriptions = pl.DataFrame(schema={"subject_key": pl.String, "text": pl.String})
        ids = subjects.to_frame("subject_key").with_row_index("subject")
        self._descriptions = descriptions.join(ids, on="subject_key", maintain_order="left")

    def descriptions(self, work: Callable[[Passages], Outcome]) -> Iterator[Outcome]:
        """The outcome of `work` on each block of descriptions."""

        def parse(block: pl.DataFrame) -> Outcome:
            return work(Passages.of_texts(block["subject"].to_numpy(), block["text"]))

        return _stream(parse, self._descriptions.iter_slices(_DESCRIPTIONS))

    def sentences(self, work: Callable[[Passages], Outcome]) -> Iterator[Outcome]:
        """The outcome of `work` on each block of sentences: a passage for each linked subject."""
        if self._path is None:
            return
        hashes = link_hashes(self._subjects)
        order = np.argsort(hashes)
        hashes = hashes[order]
        links_seen = False

        def parse(block: bytes) -> Outcome:
            nonlocal links_seen
            words = scan(block)
            if np.diff(words.lines).max() > _LONGEST:
                raise InputError(
                    f"{self._path}: a line has over {_LONGEST:,} words; put one sentence on a line"
                )
            if len(words.links):
                links_seen = True
            place = np.searchsorted(hashes, words.links[:, 0]) % len(hashes)
            known = hashes[place] == words.links[:, 0]
            subject, (_, line, at, after) = order[place[known]], words.links[known].T
            _, once = np.unique(line * len(hashes) + subject, return_index=True)
            spans = np.column_stack([words.lines[line], at, after, words.lines[line + 1]])
            return work(Passages(words, subject, spans).take(once))

        try:
            yield from _stream(parse, self._blocks(self._path))
        except UnicodeDecodeError as error:
            raise InputError(f"{self._path}: is not UTF-8 text; save it as UTF-8") from error
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"{self._path}: cannot read ({cause}); check the file") from error
        if not links_seen:
            raise InputError(
                f"{self._path}: no sentence has a [Name|mention] link; add links, or give plain "
                "text as a table of descriptions"
            )

    def _blocks(self, path: Path) -> Iterator[bytes]:
        size = path.stat().st_size
        with path.open("rb") as raw, _OPENERS.get(path.suffix.lower(), nullcontext)(raw) as file:
            while block := file.read(_BLOCK):
                yield block + file.readline(_BLOCK) + b"\n"
                self.progress("Reading sentences", raw.tell(), size)


def _stream(work: Callable[[Task], Outcome], tasks: Iterable[Task]) -> Iterator[Outcome]:
    """Like `thread_map`, but with only a few tasks and outcomes in memory at a time."""
    threads = thread_count()
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Outcome]] = deque()
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
