"""Uses the page in headless Chromium, and writes what the browser painted to $SKEPTIC_ARTIFACTS as a video.

The frames come from Chromium's own screencast and PyAV encodes them, so no ffmpeg has to be downloaded.
"""

import base64
import io
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import av
from PIL import Image
from playwright.sync_api import sync_playwright

WIDTH, HEIGHT, RATE = 800, 450, 10


@contextmanager
def recording(page, file):
    frames = []
    browser = page.context.new_cdp_session(page)

    def on_frame(event):
        frames.append((event["metadata"]["timestamp"], base64.b64decode(event["data"])))
        browser.send("Page.screencastFrameAck", {"sessionId": event["sessionId"]})

    browser.on("Page.screencastFrame", on_frame)
    browser.send("Page.startScreencast", {"format": "jpeg", "quality": 90})
    try:
        yield
    finally:
        # A busy machine drops frames, and the last one is the one that matters.
        last = page.screenshot(type="jpeg", quality=90)
        browser.send("Page.stopScreencast")
        encode([*frames, (frames[-1][0] + 1 if frames else 0, last)], file)


def encode(frames, file):
    ticks = {round((at - frames[0][0]) * RATE): jpeg for at, jpeg in frames}
    with av.open(str(file), "w") as video:
        stream = video.add_stream("libvpx", RATE, {"deadline": "realtime"}, width=WIDTH, height=HEIGHT)
        stream.bit_rate = 1_000_000
        for tick, jpeg in sorted(ticks.items()):
            frame = av.VideoFrame.from_image(Image.open(io.BytesIO(jpeg)).resize((WIDTH, HEIGHT)))
            frame.pts = tick
            video.mux(stream.encode(frame))
        video.mux(stream.encode())


def main(url):
    # With none installed on the system, Playwright's own is used: `playwright install chromium`.
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        page.goto(url)
        with recording(page, Path(os.environ["SKEPTIC_ARTIFACTS"], "shopping-list.webm")):
            for item in ("Apples", "Rye bread"):
                page.get_by_label("Item").press_sequentially(item, delay=60)
                page.get_by_role("button", name="Add").click()
                page.wait_for_timeout(300)
        print("Listed:", ", ".join(page.get_by_role("listitem").all_inner_texts()))
        print(page.get_by_role("status").inner_text())
        browser.close()


if __name__ == "__main__":
    main(sys.argv[1])
