"""Every way to frame a body and to vouch for it. A wrong claim stores nothing."""

import pytest

from support import (CHECKSUMS, KIB, MIB, SIGNED_CHUNKS, SIGNED_TRAILER, UNSIGNED,
                     UNSIGNED_TRAILER, RawClient, checksum, encode_head, http_chunked, noise,
                     path_of, sha256_hex)

BODY = noise(70 * KIB + 1)


@pytest.fixture
def rejects(raw, key, server):
    def check(reply, status, code):
        assert reply.error == (status, code)
        assert raw.get(key).status == 404
        assert server.metric("queue_messages") == events_before

    events_before = server.metric("queue_messages")
    return check


def put_streamed(raw, key, mode, trailer="", damage=None, twice=False, body=BODY, length=None):
    headers = {"x-amz-content-sha256": mode,
               "x-amz-decoded-content-length": str(len(body) if length is None else length)}
    if trailer:
        headers["x-amz-trailer"] = trailer.split(":")[0]
        headers["content-encoding"] = "aws-chunked"
    signature = raw.sign("PUT", path_of(key), headers)
    framed = signature.aws_chunked(body, trailer)
    if damage:
        framed = damage(framed)
    framing = {"transfer-encoding": "chunked"} if twice else {"content-length": len(framed)}
    return raw.exchange(encode_head("PUT", path_of(key), {**signature.headers, **framing})
                        + (http_chunked(framed) if twice else framed))


def trailer_for(kind, body=BODY):
    return f"x-amz-checksum-{kind}:{checksum(kind, body)}"


@pytest.mark.parametrize("size", [0, 1, 63, 64, 16 * KIB, 16 * KIB + 1, 256 * KIB, 4 * MIB + 1])
def test_any_size_has_its_md5_as_etag(either_server, key, size):
    raw = RawClient(either_server)
    raw.store(key, noise(size))
    assert raw.get(key).body == noise(size)


@pytest.mark.parametrize("stated", [sha256_hex(BODY), UNSIGNED], ids=["hash", "unsigned"])
def test_whole_body(raw, key, stated):
    raw.store(key, BODY, {"x-amz-content-sha256": stated, "content-md5": checksum("md5", BODY)})
    assert raw.get(key).body == BODY


@pytest.mark.parametrize("headers, status, code", [
    ({"x-amz-content-sha256": sha256_hex(b"other")}, 400, "XAmzContentSHA256Mismatch"),
    ({"x-amz-content-sha256": "STREAMING-NONSENSE"}, 400, "InvalidArgument"),
    ({"content-md5": checksum("md5", b"other")}, 400, "BadDigest"),
    ({"content-md5": "short"}, 400, "InvalidDigest"),
    ({"x-amz-checksum-crc32": "short"}, 400, "InvalidRequest"),
    ({"x-amz-checksum-crc32": "AAAAAA=="}, 400, "BadDigest"),
    ({"x-amz-checksum-crc32": checksum("crc32", BODY),
      "x-amz-checksum-sha1": checksum("sha1", BODY)}, 400, "InvalidRequest"),
    ({"x-amz-checksum-xxhash3": "AAAAAAAAAAA="}, 501, "NotImplemented"),
    ({"x-amz-trailer": "x-amz-checksum-crc32"}, 400, "InvalidRequest"),
])
def test_wrong_claim_in_a_header(raw, key, rejects, headers, status, code):
    rejects(raw.put(key, BODY, headers), status, code)


@pytest.mark.parametrize("kind", CHECKSUMS)
def test_checksum_in_a_header(raw, key, rejects, kind):
    header, right = f"x-amz-checksum-{kind}", checksum(kind, BODY)
    rejects(raw.put(key, BODY, {header: checksum(kind, b"other")}), 400, "BadDigest")
    assert raw.put(key, BODY, {header: right}).headers[header] == right
    asking = {"x-amz-checksum-mode": "ENABLED"}
    assert raw.get(key, asking).headers[header] == right
    assert header not in raw.get(key, {**asking, "range": "bytes=0-9"}).headers


@pytest.mark.parametrize("kind, value", [("crc32", "PTKMfA=="), ("crc64nvme", "Mt/sLbVfRxo=")])
def test_checksums_that_real_clients_computed(raw, key, kind, value):
    raw.store(key, b"a" * 6 * MIB, {f"x-amz-checksum-{kind}": value})


@pytest.mark.parametrize("twice", [False, True], ids=["length", "http-chunked"])
@pytest.mark.parametrize("mode", [UNSIGNED_TRAILER, SIGNED_TRAILER])
@pytest.mark.parametrize("kind", CHECKSUMS)
def test_checksum_in_a_trailer(raw, key, rejects, kind, mode, twice):
    rejects(put_streamed(raw, key, mode, trailer_for(kind, b"x"), twice=twice), 400, "BadDigest")
    assert put_streamed(raw, key, mode, trailer_for(kind), twice=twice).status == 200
    download = raw.get(key)
    assert download.body == BODY and "content-encoding" not in download.headers


@pytest.mark.parametrize("body", [b"", BODY], ids=["empty", "two-chunks"])
def test_signed_chunks(raw, key, body):
    assert put_streamed(raw, key, SIGNED_CHUNKS, body=body).status == 200
    assert raw.get(key).body == body


def test_trailer_that_ends_as_mc_ends_it(raw, key):
    reply = put_streamed(raw, key, UNSIGNED_TRAILER, trailer_for("crc32"),
                         lambda framed: framed[:-4] + b"\n\r\n\r\n")
    assert reply.status == 200 and raw.get(key).body == BODY


def flip(position):
    def damage(framed):
        changed = bytearray(framed)
        changed[position] ^= 1
        return bytes(changed)

    return damage


@pytest.mark.parametrize("mode, damage", [
    (SIGNED_CHUNKS, flip(30)), (SIGNED_CHUNKS, flip(1000)), (SIGNED_CHUNKS, flip(-10)),
    (SIGNED_TRAILER, flip(-10)),
    (SIGNED_TRAILER, lambda framed: framed[:framed.index(b"x-amz-trailer-signature")] + b"\r\n"),
], ids=["chunk-signature", "data", "last-signature", "trailer-signature", "unsigned-trailer"])
def test_tampered_signed_chunks(raw, key, rejects, mode, damage):
    trailer = trailer_for("crc32") if mode == SIGNED_TRAILER else ""
    rejects(put_streamed(raw, key, mode, trailer, damage), 403, "SignatureDoesNotMatch")


@pytest.mark.parametrize("options, code", [
    ({"damage": lambda framed: framed[:1000]}, "IncompleteBody"),
    ({"damage": lambda framed: framed[:framed.index(b"x-amz-checksum")] + b"\r\n"},
     "InvalidRequest"),
    ({"length": len(BODY) + 1}, "IncompleteBody"),
    ({"length": len(BODY) - 1}, "InvalidRequest"),
], ids=["cut-short", "no-trailer", "shorter-than-stated", "longer-than-stated"])
def test_broken_framing(raw, key, rejects, options, code):
    rejects(put_streamed(raw, key, UNSIGNED_TRAILER, trailer_for("crc32"), **options), 400, code)


def test_upload_without_a_length(raw, key, rejects):
    head = encode_head("PUT", path_of(key), raw.sign("PUT", path_of(key)).headers)
    rejects(raw.exchange(head), 411, "MissingContentLength")


def test_url_from_the_javascript_sdk(raw, key):
    query = "?x-amz-checksum-crc32=AAAAAA%3D%3D&x-amz-meta-camera=7&x-id=PutObject"
    assert raw.plain("PUT", raw.presign("PUT", path_of(key) + query), BODY).status == 200
    download = raw.get(key)
    assert (download.body, download.headers["x-amz-meta-camera"]) == (BODY, "7")
