"""A program that decodes one untrusted picture or video: `decoder.py FILE FORMAT FOLDER`.

It runs in a process of its own, with bounded memory, so that a hostile file costs a time-out at worst. It prints what
it found as JSON, and writes sampled frames to FOLDER. It imports nothing of ours, since it is run by path.
"""

import contextlib
import json
import resource
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from PIL.Image import Image

Frame = tuple[float, Callable[[], "Image"]]
"""A frame's time, and how to get its picture, which costs more than decoding it did."""

_MEMORY = 2 << 30
_MOST_PIXELS = 40_000_000
_MOST_SECONDS = 45
_SAMPLES = 6
_SIDE = 1280
_EVERY_FRAME_UNTIL, _THEN_EVERY = 90, 0.2
# A lossy codec never repeats a frame exactly, so frames are compared by the mean colour of their blocks:
# (the block's side, the change in one channel that is more than noise).
_CHANGES = ((2, 140), (8, 40), (32, 12))


def main(file: str, format: str, folder: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    metadata: list[str] = []
    try:
        frames = _video(file, format, metadata) if format in ("mp4", "webm") else _picture(file, format, metadata)
        return _watch(frames, Path(folder)) | {"metadata": "\n".join(metadata)[:8000]}
    except ImportError:
        return {"missing": True}
    except Exception as error:
        return {"error": str(getattr(error, "strerror", None) or error or "too large").replace(file, "the file")[:200]}


def _picture(file: str, format: str, metadata: list[str]) -> Iterator[Frame]:
    from PIL import Image, ImageSequence

    with Image.open(file, formats=[format.upper()]) as image:
        at = 0.0
        for frame in ImageSequence.Iterator(image):
            _check_size(*frame.size)
            comment = frame.info.get("comment", b"")
            if comment and len(metadata) < 100:
                metadata.append(comment.decode(errors="replace") if isinstance(comment, bytes) else comment)
            on_white = Image.alpha_composite(Image.new("RGBA", frame.size, "white"), frame.convert("RGBA"))
            yield at, partial(on_white.convert, "RGB")
            at += frame.info.get("duration", 0) / 1000


def _video(file: str, format: str, metadata: list[str]) -> Iterator[Frame]:
    import av

    # The format is forced: one that is guessed may be a playlist, which would make the decoder open other files.
    with open(file, "rb") as source, av.open(source, "r", format=format, metadata_errors="replace") as container:
        if not container.streams.video:
            raise ValueError("it holds no video stream")
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1
        stream.codec_context.options = {"max_pixels": str(_MOST_PIXELS)}
        metadata += [
            f"{name}: {value}" for tags in (container.metadata, stream.metadata) for name, value in tags.items()
        ]
        for frame in container.decode(stream):
            _check_size(frame.width, frame.height)
            yield frame.time or 0.0, frame.to_image


def _check_size(width: int, height: int) -> None:
    if width * height > _MOST_PIXELS:
        raise ValueError(f"its picture of {width} by {height} is too large")


def _watch(frames: Iterator[Frame], folder: Path) -> dict[str, Any]:
    scenes = _Scenes()
    deadline = time.monotonic() + _MOST_SECONDS
    count, at, looked, whole = 0, 0.0, 0.0, True
    passed_over = None
    for at, picture in frames:
        count += 1
        if count <= _EVERY_FRAME_UNTIL or not 0 < at - looked < _THEN_EVERY:
            scenes.add(picture())
            looked, passed_over = at, None
        else:
            passed_over = picture
        if time.monotonic() > deadline:
            whole = False
            break
    if passed_over:
        scenes.add(passed_over())
    if not count:
        raise ValueError("it holds no frame")
    for number, sample in enumerate(scenes.samples()):
        sample.save(folder / f"frame-{number}.png", compress_level=3)
    return {"frames": count, "scenes": scenes.count, "seconds": at, "size": scenes.size, "whole": whole}


class _Scenes:
    """The distinct pictures of a video, of which an evenly spread few are kept."""

    def __init__(self) -> None:
        self.count = 0
        self.size = (0, 0)
        self._kept: list[Image] = []
        self._stride = 1
        self._blocks: list[Image] = []
        self._last: Image

    def add(self, picture: "Image") -> None:
        from PIL import ImageChops

        self.size = picture.size
        self._last = picture
        blocks = [picture.reduce(side) for side, _ in _CHANGES]
        if self._blocks and not any(
            new.size != old.size or ImageChops.difference(new, old).point(_above(noise)).getbbox()
            for new, old, (_, noise) in zip(blocks, self._blocks, _CHANGES, strict=True)
        ):
            return
        if self.count % self._stride == 0:
            self._kept.append(_small(picture))
        if len(self._kept) > 4 * _SAMPLES:
            self._kept, self._stride = self._kept[::2], self._stride * 2
        self._blocks = blocks
        self.count += 1

    def samples(self) -> list["Image"]:
        """The first scene, the very last frame, and some between."""
        last_is_kept = (self.count - 1) % self._stride == 0
        kept = [*(self._kept[:-1] if last_is_kept else self._kept), _small(self._last)]
        chosen = {round(number * (len(kept) - 1) / (_SAMPLES - 1)) for number in range(_SAMPLES)}
        return [kept[index] for index in sorted(chosen)]


def _above(noise: int) -> list[int]:
    return [255 * (level > noise) for level in range(256)] * 3


def _small(picture: "Image") -> "Image":
    small = picture.copy()
    small.thumbnail((_SIDE, _SIDE))
    return small


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
