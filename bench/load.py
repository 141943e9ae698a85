"""What the benchmarks share: a lean uploader, and `layover bench` as a function."""

import asyncio
import base64
import hmac
import json
import subprocess
import sys
import time
from typing import Any, Iterator, Sequence
from urllib.parse import quote

from harness.layover import BINARY
from harness.process import ACCESS_KEY, SECRET_KEY, Server, client_environment

Report = dict[str, Any]


def run_bench(server: Server, flags: Sequence[str]) -> Report:
    run = subprocess.run([BINARY, "bench", "--json", "--endpoint", server.url, "--backlog", "1",
                          "--server-pid", str(server.process.pid), *flags],
                         env=client_environment(), capture_output=True, text=True, check=False)
    if run.returncode != 0:
        sys.exit(f"the run on {server.command[0]} failed:\n{run.stdout}{run.stderr}")
    report: Report = json.loads(run.stdout)
    return report


async def upload(port: int, paths: Iterator[str], body: bytes) -> None:
    """Presigned PUTs, one after another on one connection, until `paths` runs out."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    expires = int(time.time()) + 86400
    for path in paths:
        signature = hmac.digest(SECRET_KEY.encode(), f"PUT\n\n\n{expires}\n{path}".encode(), "sha1")
        writer.write(f"PUT {path}?AWSAccessKeyId={ACCESS_KEY}&Expires={expires}&Signature="
                     f"{quote(base64.b64encode(signature), safe='')} HTTP/1.1\r\nHost: layover\r\n"
                     f"Content-Length: {len(body)}\r\n\r\n".encode() + body)
        answer = await reader.readuntil(b"\r\n\r\n")
        if not answer.startswith(b"HTTP/1.1 200"):
            sys.exit(f"an upload failed: {answer.decode()}")
    writer.close()
