"""Real clients, given only an endpoint and a key."""

import json
import os

import pytest

from harness.process import ACCESS_KEY, SECRET_KEY
from support import MIB, QUEUE, REGION, RawClient, noise, path_of, refused, require, run

SEGMENT = noise(6 * MIB)


@pytest.fixture
def segment(tmp_path):
    (tmp_path / "segment.ts").write_bytes(SEGMENT)
    return tmp_path / "segment.ts"


@pytest.fixture
def tool(either_server, certificate, tmp_path):
    """Runs a program that trusts the test's certificate and has an empty home."""
    trust = dict.fromkeys(["AWS_CA_BUNDLE", "SSL_CERT_FILE", "CURL_CA_BUNDLE"],
                          str(certificate.cert))

    def invoke(program, *arguments, stdin=b"", **environment):
        return run([require(program), *arguments], stdin,
                   **{"HOME": str(tmp_path), **trust, **environment}).stdout

    return invoke


def test_boto3_transfers(stock_boto3, either_server, key, segment, tmp_path):
    s3 = stock_boto3.client("s3", either_server)
    s3.upload_file(str(segment), "landing", key)
    s3.download_file("landing", key, str(tmp_path / "copy"))
    assert (tmp_path / "copy").read_bytes() == SEGMENT
    assert [item["Key"] for item in s3.list_objects_v2(Bucket="landing", Prefix=key)["Contents"]
            ] == [key]
    s3.delete_objects(Bucket="landing", Delete={"Objects": [{"Key": key}]})
    with refused("NoSuchKey"):
        s3.get_object(Bucket="landing", Key=key)


def test_boto3_downloads_in_parallel_ranges(stock_boto3, server, key, tmp_path):
    s3 = stock_boto3.client("s3", server)
    s3.put_object(Bucket="landing", Key=key, Body=SEGMENT * 3)
    s3.download_file("landing", key, str(tmp_path / "copy"))
    assert (tmp_path / "copy").read_bytes() == SEGMENT * 3


@pytest.mark.parametrize("version, marker", [(None, "AWSAccessKeyId="),
                                             ("s3v4", "X-Amz-Signature=")], ids=["v2", "v4"])
def test_boto3_presigns_for_curl(stock_boto3, either_server, tool, key, segment, version, marker):
    s3 = stock_boto3.client("s3", either_server, version)
    name = {"Bucket": "landing", "Key": f"{key} +ü"}
    url = s3.generate_presigned_url("put_object", {**name, "ContentType": "video/mp2t"})
    assert marker in url
    tool("curl", "-fsS", "-H", "Content-Type: video/mp2t", "-T", segment, url)
    assert tool("curl", "-fsS", s3.generate_presigned_url("get_object", name)) == SEGMENT
    assert s3.head_object(**name)["ContentType"] == "video/mp2t"


def test_boto3_signs_headers_with_version_2(stock_boto3, server, key):
    s3 = stock_boto3.client("s3", server, "s3")
    s3.put_object(Bucket="landing", Key=key, Body=b"old", Metadata={"camera": "7"})
    assert s3.get_object(Bucket="landing", Key=key)["Body"] == b"old"
    assert s3.list_objects(Bucket="landing", Prefix=key)["Contents"][0]["Size"] == 3


def test_aws_cli(either_server, tool, key, segment):
    def aws(*arguments):
        return tool("aws", "--endpoint-url", either_server.url, *arguments,
                    AWS_DEFAULT_REGION=REGION)

    aws("s3", "cp", segment, f"s3://landing/{key}")
    assert aws("s3", "cp", f"s3://landing/{key}", "-") == SEGMENT
    assert json.loads(aws("sqs", "list-queues"))["QueueUrls"] == [
        f"{either_server.url}/000000000000/{QUEUE}"]


@pytest.mark.parametrize("how", ["file", "form", "chunked"])
def test_curl_signs_for_itself(either_server, tool, key, segment, how):
    curl = ["curl", "-fsS", "--aws-sigv4", f"aws:amz:{REGION}:s3", "-u",
            f"{ACCESS_KEY}:{SECRET_KEY}", either_server.url + path_of(key)]
    upload = {"file": ["-T", segment], "form": ["-X", "PUT", "--data-binary", f"@{segment}"],
              "chunked": ["-T", "-"]}[how]
    tool(*curl, *upload, stdin=SEGMENT)
    assert tool(*curl) == SEGMENT


def test_curl_streams_to_a_presigned_url_without_a_length(either_server, tool, key):
    raw = RawClient(either_server)
    tool("curl", "-fsS", "-T", "-", raw.presign("PUT", path_of(key)), stdin=SEGMENT)
    assert tool("curl", "-fsS", raw.presign("GET", path_of(key))) == SEGMENT


def test_rclone(either_server, tool, key, segment):
    def rclone(*arguments):
        # rclone's own transport cannot take AWS_CA_BUNDLE.
        return tool("rclone", "--config", os.devnull, "--retries", "1", "--s3-provider", "Other",
                    "--s3-env-auth", "--s3-endpoint", either_server.url, *arguments,
                    AWS_CA_BUNDLE="")

    rclone("copyto", segment, f":s3:landing/{key}")
    assert rclone("cat", f":s3:landing/{key}") == SEGMENT
    rclone("deletefile", f":s3:landing/{key}")
    assert RawClient(either_server).get(key).status == 404


@pytest.mark.parametrize("flags", [[], ["--checksum", "crc32c"]], ids=["plain", "checksum"])
def test_mc(either_server, tool, key, segment, flags):
    def mc(*arguments):
        host = either_server.url.replace("://", f"://{ACCESS_KEY}:{SECRET_KEY}@")
        return tool("mc", "--quiet", *arguments, MC_HOST_layover=host, MC_UPDATE="off")

    mc("cp", *flags, segment, f"layover/landing/{key}")
    assert mc("cat", f"layover/landing/{key}") == SEGMENT
    mc("rm", f"layover/landing/{key}")
    assert RawClient(either_server).get(key).status == 404
