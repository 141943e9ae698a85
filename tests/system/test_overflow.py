"""S3 as the durable store, with MinIO standing in for it."""

import json
import re

import pytest

from harness.process import ACCESS_KEY, ROOT, SECRET_KEY, make_certificate, wait_for
from support import (KIB, MIB, RawClient, control, md5_hex, noise, path_of, require, run,
                     status_of)

WRITE_THROUGH = 'spill_after = "0s"'


def refusal_to_start(server):
    with pytest.raises(RuntimeError):
        server.start()
    return server.log()


@pytest.mark.parametrize("name", ["cam/plain.ts", "cam/a b+c%20.ts", "bebek odası/ğ&<x>=?#.ts"])
def test_a_spilled_object_keeps_its_key_and_is_read_and_freed_through_layover(
        serve_on_aws, overflow, name):
    raw = RawClient(serve_on_aws(overflow.config('spill_after = "100ms"')))
    body = noise(300 * KIB)
    raw.store(name, body, {"content-type": "video/mp2t", "x-amz-meta-take": "7"})
    wait_for(lambda: overflow.keys() == [name], "the spill")
    stored = overflow.get(name)
    assert (stored["Body"].read(), stored["ContentType"]) == (body, "video/mp2t")

    (event,) = raw.receive()
    assert stored["Metadata"]["layover-id"] == event.record["layover"]["id"]
    whole = raw.plain("GET", event.url)
    assert (whole.body, whole.headers["etag"]) == (body, f'"{md5_hex(body)}"')
    assert [header for header in whole.headers if "-meta-" in header] == ["x-amz-meta-take"]
    assert raw.get(name, {"range": "bytes=5-9"}).body == body[5:10]
    assert raw.get(name, {"range": "bytes=-3"}).body == body[-3:]
    assert raw.get(name, {"range": f"bytes={len(body)}-"}).error == (416, "InvalidRange")
    raw.acknowledge(event)
    wait_for(lambda: overflow.keys() == [], "the release")
    assert raw.plain("GET", event.url).status == 410


def test_an_empty_object_and_one_with_the_most_metadata_are_stored(serve_on_aws, overflow):
    raw = RawClient(serve_on_aws(overflow.config(WRITE_THROUGH)))
    headers = {"x-amz-meta-a": "x" * 2000, "cache-control": "max-age=1"}
    raw.store("cam/full", b"bytes", headers)
    raw.store("cam/empty", b"")
    shown = raw.get("cam/full").headers
    assert {name: shown[name] for name in headers} == headers
    assert raw.consume(2) == [("cam/full", b"bytes"), ("cam/empty", b"")]
    assert overflow.keys() == []


def test_a_large_object_goes_in_parts_and_keeps_its_md5(serve_on_aws, overflow):
    raw = RawClient(serve_on_aws(overflow.config()))
    for seed in range(2):
        body = noise(MIB, seed) * 65 + b"tail"
        raw.store("cam/large", body)
        assert overflow.get("cam/large")["ETag"].endswith('-5"')
        download = raw.get("cam/large")
        assert (download.headers["etag"], download.body) == (f'"{md5_hex(body)}"', body)
    assert "Uploads" not in overflow.s3.list_multipart_uploads(Bucket=overflow.name)


def test_an_older_upload_never_replaces_or_frees_a_newer_one(serve_on_aws, overflow):
    slow = serve_on_aws(overflow.config())
    RawClient(slow).store("cam/key", b"older")
    RawClient(serve_on_aws(overflow.config(WRITE_THROUGH))).store("cam/key", b"newer")
    control(slow, "drain")
    (event,) = RawClient(slow).receive()
    assert RawClient(slow).plain("GET", event.url).status == 410
    RawClient(slow).acknowledge(event)
    assert overflow.get("cam/key")["Body"].read() == b"newer"


def test_listing_merges_ram_and_s3_page_by_page(serve_on_aws, overflow, client_for):
    server = serve_on_aws(overflow.config())
    stored = ["a/1", "a/3", "b c/1", "d+e", ".layover/outbox/x"]
    held = ["a/2", "a/3", "c/1", "e"]
    for name in stored:
        overflow.s3.put_object(Bucket=overflow.name, Key=name, Body=b"stored")
    for name in held:
        RawClient(server).store(name, b"ram")

    def listed(**query):
        pages = client_for("s3", server).get_paginator("list_objects_v2").paginate(
            Bucket="landing", PaginationConfig={"PageSize": 1}, **query)
        return [(entry.get("Key") or entry["Prefix"], entry.get("Size")) for page in pages
                for entry in page.get("Contents", []) + page.get("CommonPrefixes", [])]

    assert listed() == [("a/1", 6), ("a/2", 3), ("a/3", 3), ("b c/1", 6), ("c/1", 3), ("d+e", 6),
                        ("e", 3)]
    assert [name for name, _ in listed(Delimiter="/")] == ["a/", "b c/", "c/", "d+e", "e"]
    assert RawClient(server).request("DELETE", path_of("a/3")).status == 204
    assert RawClient(server).get("a/3").status == 404


def test_expiry_and_reads_consume_only_what_layover_wrote(serve_on_aws, overflow):
    server = serve_on_aws(overflow.config(
        WRITE_THROUGH + '\nttl = "1s"\nrelease = "read"\nlinger = "0s"'))
    overflow.s3.put_object(Bucket=overflow.name, Key="theirs", Body=b"theirs")
    assert RawClient(server).get("theirs").body == b"theirs"
    RawClient(server).store("cam/ours", b"ours")
    wait_for(lambda: server.metric("stored_objects_expired_total") == 1, "the expiry")
    assert overflow.keys() == ["theirs"]


def test_a_worker_that_deletes_the_object_and_then_its_message_costs_nothing(
        serve_on_aws, overflow, gate, minio):
    door = gate(minio)
    raw = RawClient(serve_on_aws(overflow.config(through=door)))
    door.requests.clear()
    raw.store("cam/1", b"bytes")
    (event,) = raw.receive()
    assert raw.request("DELETE", path_of("cam/1")).status == 204
    raw.acknowledge(event)
    assert raw.plain("GET", event.url).status == 410
    assert door.billed() == []


def test_while_s3_is_down_uploads_stay_in_ram_and_then_get_503(serve_on_aws, overflow, gate, minio):
    door = gate(minio)
    door.down = True
    server = serve_on_aws(overflow.config('spill_after = "100ms"', door), ["--memory", "8MiB"])
    raw = RawClient(server)
    replies = {f"cam/{number}": raw.put(f"cam/{number}", noise(MIB, number)) for number in range(9)}
    taken = [name for name, reply in replies.items() if reply.status == 200]
    assert 4 < len(taken) < 9
    assert {reply.error for reply in replies.values() if reply.status != 200} == {(503, "SlowDown")}
    wait_for(lambda: "Spills are failing" in control(server, "status"), "the status")
    unfinished = raw.head("PUT", path_of("cam/unfinished"), 4 * MIB) + bytes(3 * MIB)
    assert raw.exchange(unfinished).error == (503, "SlowDown")

    assert server.stop() == 1
    assert "keeps them for the next start" in server.log()
    door.down = False
    server.start()
    wait_for(lambda: overflow.keys() == taken, "the spills")
    assert raw.consume(len(taken)) == [(name, noise(MIB, int(name[4:]))) for name in taken]


def test_connections_to_s3_are_verified_and_reused(
        serve_on_aws, overflow, gate, minio, certificate, tmp_path):
    door = gate(minio, certificate)

    def trusting(authority):
        return serve_on_aws(f'threads = 1\n[tls]\nca_file = "{authority.cert}"\n'
                            + overflow.config(WRITE_THROUGH, door))

    deceived = trusting(make_certificate(tmp_path, "another"))
    assert RawClient(deceived).put("cam/1", b"bytes").error == (503, "SlowDown")
    assert "certificate verify failed" in deceived.log() and door.requests == []

    server = trusting(certificate)
    for number in range(20):
        RawClient(server).store(f"cam/{number}", b"bytes")
    assert len(overflow.keys()) == 20 and door.connections < 5
    assert server.metric("s3_requests_total") == len(door.requests)
    assert status_of(server)["store"]["billed_requests"] == len(door.billed())


@pytest.mark.parametrize(
    "missing", [None, "s3:ListBucket", "s3:PutObject", "s3:GetObject", "s3:DeleteObject"])
def test_the_documented_policy_is_enough_and_a_missing_permission_is_named(
        serve_on_aws, overflow, minio, tmp_path, missing):
    documented = re.search(r"```json\n(.*?)```", (ROOT / "docs/aws.md").read_text(), re.S)[1]
    policy = json.loads(documented.replace("acme-video", overflow.name))
    policy["Statement"] = [
        {**statement, "Action": actions} for statement in policy["Statement"]
        if (actions := [action for action in statement["Action"]
                        if action.startswith("s3:") and action != missing])]
    (tmp_path / "policy.json").write_text(json.dumps(policy))
    user = overflow.name[-16:]
    for command in (["user", "add", "minio", user, SECRET_KEY],
                    ["policy", "create", "minio", user, tmp_path / "policy.json"],
                    ["policy", "attach", "minio", user, "--user", user]):
        run([require("mc"), "--config-dir", tmp_path, "admin", *command],
            MC_HOST_minio=minio.url.replace("://", f"://{ACCESS_KEY}:{SECRET_KEY}@"))

    server = serve_on_aws(overflow.config(WRITE_THROUGH), start=not missing, AWS_ACCESS_KEY_ID=user)
    if missing:
        assert f"lack the permission {missing} on" in refusal_to_start(server)
    else:
        RawClient(server).store("cam/1", b"bytes")
        assert RawClient(server).consume(1) == [("cam/1", b"bytes")]
        assert overflow.keys() == []


def test_a_missing_bucket_and_a_wrong_secret_are_named(serve_on_aws, overflow):
    config = overflow.config()
    assert "NoSuchBucket" in refusal_to_start(
        serve_on_aws(config.replace(overflow.name, "absent"), start=False))
    assert "SignatureDoesNotMatch" in refusal_to_start(
        serve_on_aws(config, start=False, AWS_SECRET_ACCESS_KEY="wrong"))


def test_overflow_may_not_hide_objects_in_the_data_folder(serve_on_aws, overflow):
    server = serve_on_aws()
    RawClient(server).store("cam/1", b"bytes")
    assert server.stop() == 0
    server.config.write_text(overflow.config())
    assert "which [overflow] would hide" in refusal_to_start(server)
    server.config.write_text("")
    server.start()
    assert RawClient(server).consume(1) == [("cam/1", b"bytes")]
