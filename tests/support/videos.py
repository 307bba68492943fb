"""Real videos and pictures, made with real encoders."""

import io

import av
from PIL import Image, ImageDraw

CODECS = {"mp4": "libx264", "webm": "libvpx"}


def picture(step=0, size=(160, 96)):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).rectangle((10 + 9 * step, 30, 34 + 9 * step, 60), fill="navy")
    return image


def still(format="png"):
    file = io.BytesIO()
    picture().save(file, format)
    return file.getvalue()


def video(format, frames=None, *, comment=None, options=None):
    frames = frames or [picture(step) for step in range(10)]
    file = io.BytesIO()
    if format == "gif":
        frames[0].save(file, "gif", save_all=True, append_images=frames[1:], duration=100, comment=comment or "")
        return file.getvalue()
    with av.open(file, "w", format=format) as container:
        if comment:
            container.metadata["comment"] = comment
        stream = container.add_stream(CODECS[format], 10, options, width=frames[0].width, height=frames[0].height)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())
    return file.getvalue()
