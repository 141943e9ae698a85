#!/usr/bin/env python3
"""Cameras that cut H.264 segments with ffmpeg and PUT each to a presigned URL.

Needs ffmpeg, boto3, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
"""

import argparse
import itertools
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any, Optional

import boto3
from botocore.config import Config

ATTEMPTS = 6


def cut_segment(source: Optional[str], camera: int, start: float, seconds: float) -> bytes:
    if source:
        footage = ["-stream_loop", "-1", "-i", source, "-ss", str(start)]
    else:
        # Each camera's scene turns at a speed of its own.
        scene = f"testsrc2=size=640x360:rate=15,rotate=(t+{start})*{camera - 1}/4"
        footage = ["-f", "lavfi", "-i", scene]
    return subprocess.run(
        ["ffmpeg", "-nostdin", "-v", "error", *footage, "-t", str(seconds), "-an",
         "-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p", "-f", "mpegts", "-"],
        stdout=subprocess.PIPE, check=True).stdout


def upload(url: str, segment: bytes) -> None:
    """Retries are safe: the same bytes to the same URL make one event."""
    request = urllib.request.Request(url, segment, {"Content-Type": "video/mp2t"}, method="PUT")
    for attempt in range(1, ATTEMPTS + 1):
        try:
            urllib.request.urlopen(request, timeout=30).close()
            return
        except OSError as error:
            refused = isinstance(error, urllib.error.HTTPError) and error.code < 500
            if refused or attempt == ATTEMPTS:
                raise
            time.sleep(0.1 * 2 ** attempt)


def film(s3: Any, options: argparse.Namespace, camera: int, stop: threading.Event) -> None:
    began = time.time()
    for number in itertools.islice(itertools.count(), options.segments):
        start = number * options.seconds
        if stop.wait(max(0, began + start - time.time())):
            return
        segment = cut_segment(options.input, camera, start, options.seconds)
        # The first folder is the group: its events are delivered in order.
        key = f"camera-{camera}/{began:.0f}-{number:06}.ts"
        upload(s3.generate_presigned_url(
            "put_object", {"Bucket": options.bucket, "Key": key, "ContentType": "video/mp2t"}),
            segment)
        print(f"{key} {len(segment)} bytes\n", end="", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endpoint", default="http://127.0.0.1:9000")
    parser.add_argument("--bucket", default="landing")
    parser.add_argument("--cameras", type=int, default=3)
    parser.add_argument("--segments", type=int, help="for each camera (default: endless)")
    parser.add_argument("--seconds", type=float, default=2, help="the length of a segment")
    parser.add_argument("--input", help="a video to loop (default: a synthetic scene)")
    options = parser.parse_args()

    s3 = boto3.client("s3", endpoint_url=options.endpoint, region_name="us-east-1",
                      config=Config(signature_version="s3v4"))
    stop = threading.Event()
    with ThreadPoolExecutor(options.cameras) as pool:
        cameras = [pool.submit(film, s3, options, camera + 1, stop)
                   for camera in range(options.cameras)]
        try:
            for ended in wait(cameras, return_when=FIRST_EXCEPTION).done:
                ended.result()
        finally:
            stop.set()


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
