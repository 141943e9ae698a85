"""Requests that are unsigned, expired or changed after signing."""

import re
import time
from urllib.parse import unquote

import pytest

from harness.process import SECRET_KEY
from support import RawClient, encode_head, path_of, target_of

MISMATCH, DENIED = (403, "SignatureDoesNotMatch"), (403, "AccessDenied")


@pytest.fixture(params=["s3", "s3v4"])
def presign(request, client_for, server, key):
    s3 = client_for("s3", server, signature_version=request.param)
    return lambda seconds=600: s3.generate_presigned_url(
        "put_object", {"Bucket": "landing", "Key": key}, seconds)


@pytest.mark.parametrize("method, target", [
    ("GET", "/"), ("GET", "/landing"), ("GET", "/landing/a"), ("PUT", "/landing/a"),
    ("DELETE", "/landing/a"), ("GET", "/other/a")])
def test_unsigned(raw, method, target):
    assert raw.plain(method, target).error == DENIED


@pytest.mark.parametrize("signing, error", [
    ({"secret_key": "another-dummy-secret"}, MISMATCH),
    ({"access_key": "another-dummy-key"}, (403, "InvalidAccessKeyId")),
    ({"skew_seconds": -1000}, (403, "RequestTimeTooSkewed")),
    ({"skew_seconds": 1000}, (403, "RequestTimeTooSkewed")),
    ({"service": "sqs"}, (400, "AuthorizationHeaderMalformed"))])
def test_wrongly_signed(raw, key, signing, error):
    assert raw.request("PUT", path_of(key), b"x", **signing).error == error
    assert raw.get(key).status == 404


def test_tolerable_skew(raw):
    assert raw.request("GET", "/landing", skew_seconds=-800).status == 200


def test_headers_changed_after_signing(raw, key):
    signed = raw.sign("PUT", path_of(key), {"x-amz-meta-a": "1"}).headers
    for change, error in [({"x-amz-meta-a": "2"}, MISMATCH), ({"x-amz-meta-b": "2"}, DENIED),
                          ({"host": "127.0.0.1:1"}, MISMATCH)]:
        assert raw.plain("PUT", path_of(key), b"x", {**signed, **change}).error == error
    assert raw.plain("PUT", path_of(key), b"x", signed).status == 200


def test_url_changed_after_signing(raw, key, presign):
    url = presign()
    for method, changed in [("DELETE", url), ("PUT", url.replace("segment", "other")),
                            ("PUT", re.sub(r"(Expires=\d+)", r"\g<1>0", url)),
                            ("PUT", url + "&x-amz-meta-added=1"),
                            ("PUT", url.replace("Signature=", "Signature=0"))]:
        assert raw.plain(method, changed, b"x").error == MISMATCH
    assert raw.get(key).status == 404
    assert raw.plain("PUT", url, b"x").status == 200


def test_expired_url(raw, key, presign):
    url = presign(1)
    time.sleep(2.1)
    reply = raw.plain("PUT", url, b"x")
    assert reply.error == DENIED and b"expired" in reply.body


def test_malformed_url(raw, key):
    for url in [raw.presign("GET", path_of(key), expires=604801),
                re.sub("X-Amz-Date=[^&]*&", "", raw.presign("GET", path_of(key)))]:
        assert raw.plain("GET", url).error == (400, "AuthorizationQueryParametersError")


@pytest.mark.parametrize("signed", ["s3.example", "s3.example:443"])
@pytest.mark.parametrize("sent", ["s3.example", "s3.example:443"])
def test_proxy_may_add_or_drop_the_default_port(raw, signed, sent):
    headers = raw.sign("GET", "/landing", {"host": signed}).headers
    assert raw.exchange(encode_head("GET", "/landing", {**headers, "host": sent})).status == 200


def test_secrets_and_signatures_stay_out_of_the_log(serve, client_for):
    server = serve()
    raw = RawClient(server)
    urls = [client_for("s3", server, signature_version=version).generate_presigned_url(
        "put_object", {"Bucket": "landing", "Key": version}) for version in ["s3", "s3v4"]]
    for url in urls:
        assert raw.plain("PUT", url, b"x").status == 200
        assert raw.plain("GET", url).status == 403
        assert raw.exchange(f"PUT {target_of(url)} HTTP/9\r\n\r\n".encode()).status == 400
    headers = raw.sign("GET", "/landing").headers
    assert raw.plain("GET", "/other", headers=headers).status == 403
    urls += [event.url for event in raw.receive()] + [headers["authorization"]]
    assert server.stop() == 0
    signatures = [re.search("[Ss]ignature=([^&]+)", url)[1] for url in urls]
    for secret in [SECRET_KEY, *signatures, *map(unquote, signatures)]:
        assert secret not in server.log()
