"""An upload's life: its event, its release, spilling, expiry, and stops clean or not."""

import json
import re
import shlex
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.process import ACCESS_KEY, accepts, wait_for
from support import KIB, MIB, RawClient, http_chunked, md5_hex, noise, path_of, require

BODY = noise(300 * KIB)
SLOW_DOWN = (503, "SlowDown")
FULL_DISK = '[disk]\nmin_free = "1000000GiB"'


@pytest.fixture
def landing(serve):
    """A new server with those settings for its bucket, and a client."""
    def start(config="", flags=(), **settings):
        lines = [f'{name} = "{text}"' for name, text in {"spill_after": "30m", **settings}.items()]
        server = serve("\n".join([config, "[buckets.landing]", *lines]), flags)
        return server, RawClient(server)

    return start


@pytest.fixture(params=["30m", "0s"], ids=["ram", "stored"])
def spill_after(request):
    return request.param


def settled(server, fate):
    return server.metric("uploads_settled_total", fate=fate)


def wait_until_gone(raw, event):
    wait_for(lambda: raw.plain("HEAD", event.url).status == 410, "the upload to go")
    assert raw.plain("GET", event.url).error == (410, "Gone")
    assert raw.get(event.key).status == 404


def test_event(landing):
    _, raw = landing()
    request_id = raw.put("cam/a.ts", BODY).headers["x-amz-request-id"]
    (event,) = raw.receive()
    record = event.record
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", record.pop("eventTime"))
    assert re.fullmatch("[0-9A-F]{18}", record["s3"]["object"].pop("sequencer"))
    own = record.pop("layover")
    assert record == {
        "eventVersion": "2.1", "eventSource": "aws:s3", "awsRegion": "us-east-1",
        "eventName": "ObjectCreated:Put", "userIdentity": {"principalId": ACCESS_KEY},
        "requestParameters": {"sourceIPAddress": "127.0.0.1"},
        "responseElements": {"x-amz-request-id": request_id, "x-amz-id-2": "layover"},
        "s3": {"s3SchemaVersion": "1.0", "configurationId": "layover",
               "bucket": {"name": "landing", "ownerIdentity": {"principalId": "layover"},
                          "arn": "arn:aws:s3:::landing"},
               "object": {"key": "cam/a.ts", "size": len(BODY), "eTag": md5_hex(BODY)}}}
    assert own["group"] == event.message["Attributes"]["MessageGroupId"] == "cam"
    assert own["id"] == event.message["Attributes"]["MessageDeduplicationId"]
    assert raw.plain("GET", own["url"]).body == raw.plain("GET", own["directUrl"]).body == BODY
    assert raw.plain("DELETE", event.url).status == 405
    assert raw.plain("GET", event.url.replace("a.ts", "b.ts")).status == 403


def test_event_keys_are_encoded_as_by_aws(landing):
    _, raw = landing()
    for key in ["cam/a b.ts", "cam/a+b.ts", "cam/a@ü.ts"]:
        raw.store(key, b"")
    assert [event.record["s3"]["object"]["key"] for event in raw.receive()] == [
        "cam/a+b.ts", "cam/a%2Bb.ts", "cam/a%40%C3%BC.ts"]


def test_any_camera_name_gets_a_stable_legal_group(landing):
    _, raw = landing()
    keys = ["bebek odası/1", "bebek odası/2", "bebek odasi/1", "x" * 300 + "/1", "no-folder"]
    for key in keys:
        raw.store(key, b"")
    group_of = {event.key: event.message["Attributes"]["MessageGroupId"] for event in raw.receive()}
    assert group_of[keys[0]] == group_of[keys[1]] and len({*group_of.values()}) == 4
    assert all(re.fullmatch("[!-~]{1,128}", group) for group in group_of.values())


def test_retry_counts_once(landing, spill_after):
    server, raw = landing(spill_after=spill_after)
    url = raw.presign("PUT", path_of("cam/a"))
    with ThreadPoolExecutor() as pool:
        assert {*pool.map(lambda _: raw.plain("PUT", url, BODY).status, range(4))} == {200}
    server.kill()
    server.start()
    assert raw.plain("PUT", url, BODY).status == 200
    assert raw.consume(1) == [("cam/a", BODY)]
    assert raw.plain("PUT", url, BODY).status == 200
    assert raw.receive() == []


def test_what_is_a_retry_and_what_is_a_new_upload(landing):
    _, raw = landing()
    attempt = {"amz-sdk-invocation-id": "one"}
    raw.store("cam/a", b"same", attempt)
    raw.store("cam/a", b"same", attempt)
    raw.store("cam/a", b"other")
    raw.store("cam/a", b"same", attempt)
    raw.request("DELETE", path_of("cam/a"))
    raw.store("cam/a", b"same", attempt)
    assert [raw.plain("GET", event.url).status for event in raw.receive()] == [410, 410, 410, 200]


def test_overwritten_upload_never_gives_other_bytes(landing, spill_after):
    _, raw = landing(spill_after=spill_after)
    raw.store("cam/a", b"old")
    raw.store("cam/a", b"new")
    old, new = raw.receive()
    assert raw.plain("GET", old.url).error == (410, "Gone")
    raw.acknowledge(old)
    assert raw.plain("GET", new.url).body == raw.get("cam/a").body == b"new"


def test_sequencer_follows_commit_order(landing):
    _, raw = landing()

    def churn(number):
        assert raw.request("DELETE", path_of("cam/a")).status == 204
        raw.store("cam/a", b"%d" % number)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(churn, range(30)))
    newest, objects = raw.get("cam/a").body, []
    while events := raw.receive():
        objects += [event.record["s3"]["object"] for event in events]
        for event in events:
            raw.acknowledge(event)
    sequencers = [item["sequencer"] for item in objects]
    assert len(sequencers) == 30 and sequencers == sorted({*sequencers})
    assert objects[-1]["eTag"] == md5_hex(newest)


def test_release_by_acknowledgement(landing, spill_after):
    server, raw = landing(spill_after=spill_after)
    raw.store("cam/a", BODY)
    assert raw.plain("GET", raw.receive(VisibilityTimeout=0)[0].url).body == BODY
    (again,) = raw.receive()
    assert raw.plain("GET", again.url).body == BODY
    raw.acknowledge(again)
    wait_until_gone(raw, again)
    wait_for(lambda: server.metric("memory_used_bytes") == 0, "the memory to come back")
    assert raw.receive() == []


def test_release_by_reading(landing, spill_after):
    _, raw = landing(release="read", linger="0s", spill_after=spill_after)
    body = noise(8 * MIB)
    raw.store("cam/a", body)
    (event,) = raw.receive()
    raw.acknowledge(event)
    assert raw.plain("HEAD", event.url).status == 200
    with raw.connect(receive_buffer=4 * KIB) as broken:
        broken.send(raw.head("GET", path_of("cam/a")))
        assert broken.reply(head_only=True).status == 200
    for _ in range(2):
        assert raw.plain("GET", event.url, headers={"range": "bytes=1-"}).body == body[1:]
    time.sleep(0.7)  # A wrong release would be carried out by now.
    assert raw.plain("GET", event.url, headers={"range": "bytes=0-0"}).body == body[:1]
    wait_until_gone(raw, event)


def test_read_object_lingers_but_gives_way(landing):
    server, raw = landing(flags=["--memory", "8MiB"], release="read")
    for number in range(12):
        raw.store(f"cam/{number}", noise(MIB, number))
        assert raw.get(f"cam/{number}").body == noise(MIB, number)
        wait_for(lambda: settled(server, "released") == number + 1, "the release")
    assert raw.get("cam/11").body == noise(MIB, 11)
    assert raw.get("cam/0").status == 404 and settled(server, "spilled") == 0


def test_release_by_delete(landing, spill_after):
    _, raw = landing(release="delete", spill_after=spill_after)
    raw.store("cam/a", BODY)
    (event,) = raw.receive()
    assert raw.plain("GET", event.url).body == BODY
    raw.acknowledge(event)
    assert raw.get("cam/a").body == BODY
    assert raw.request("DELETE", path_of("cam/a")).status == 204
    wait_until_gone(raw, event)


def test_poison_segment_stalls_no_other_camera_and_is_kept_when_dead_lettered(landing):
    _, raw = landing()
    raw.sqs("CreateQueue", QueueName="dead.fifo", Attributes={"FifoQueue": "true"})
    raw.sqs("SetQueueAttributes", Attributes={"RedrivePolicy": json.dumps(
        {"deadLetterTargetArn": "arn:aws:sqs:us-east-1:000000000000:dead.fifo",
         "maxReceiveCount": 1})})
    raw.store("bad/1", b"poison")
    (poison,) = raw.receive()
    raw.store("bad/2", b"waits")
    raw.store("good/1", b"flows")
    assert raw.consume(1) == [("good/1", b"flows")]
    raw.sqs("ChangeMessageVisibility", ReceiptHandle=poison.message["ReceiptHandle"],
            VisibilityTimeout=0)
    assert raw.consume(1) == [("bad/2", b"waits")]
    (dead,) = raw.receive(queue="dead.fifo", WaitTimeSeconds=20)
    assert raw.plain("GET", dead.url).body == b"poison"


def test_event_that_the_queue_refuses_is_kept_and_stalls_no_other_camera(landing):
    server, raw = landing()
    raw.sqs("SetQueueAttributes", Attributes={"MaximumMessageSize": "2048"})
    too_long = "bad/" + "x" * 1000
    raw.store(too_long, b"refused")
    raw.store("good/1", b"flows")
    assert raw.consume(1) == [("good/1", b"flows")] and server.metric("events_pending") == 1
    assert server.stop() == 0
    server.start()
    raw.sqs("SetQueueAttributes", Attributes={"MaximumMessageSize": "65536"})
    raw.store("bad/next", b"behind it")
    assert raw.consume(2) == [(too_long, b"refused"), ("bad/next", b"behind it")]


def test_spill_by_age(landing):
    server, raw = landing(spill_after="200ms")
    raw.store("cam/a", BODY, {"x-amz-meta-camera": "7"})
    wait_for(lambda: settled(server, "spilled") == 1 and server.metric("memory_used_bytes") == 0,
             "the spill")
    assert [name for name in raw.get("cam/a").headers if "meta" in name] == ["x-amz-meta-camera"]
    assert raw.consume(1) == [("cam/a", BODY)]
    wait_for(lambda: raw.get("cam/a").status == 404, "the release")


def test_spill_by_pressure_keeps_the_order(landing):
    server, raw = landing(flags=["--memory", "8MiB"])
    uploads = [(f"cam/{number}", noise(MIB, number)) for number in range(20)]
    for key, body in uploads:
        raw.store(key, body)
        assert server.metric("memory_used_bytes") <= 8 * MIB
    assert settled(server, "spilled") >= 12
    assert raw.consume(20) == uploads


@pytest.mark.parametrize("chunked", [False, True])
def test_upload_past_64_mib_goes_through_the_spool(landing, chunked):
    server, raw = landing(flags=["--memory", "256MiB"])
    body = noise(MIB + 1) * 64
    reply = raw.exchange(raw.head("PUT", path_of("cam/big"), None if chunked else len(body))
                         + (http_chunked(body, MIB) if chunked else body))
    assert reply.headers["etag"] == f'"{md5_hex(body)}"'
    assert (settled(server, "spilled"), server.metric("held_objects")) == (1, 0)
    assert md5_hex(raw.consume(1)[0][1]) == md5_hex(body)
    wait_for(lambda: server.metric("spool_bytes") + server.metric("memory_used_bytes") == 0,
             "the spool and the memory to empty")


def test_size_cap(landing):
    server, raw = landing(max_size="1MiB")
    too_large = (400, "EntityTooLarge")
    assert raw.exchange(raw.head("PUT", path_of("cam/a"), 10 ** 9)).error == too_large
    chunked = raw.head("PUT", path_of("cam/a"), None)
    assert raw.exchange(chunked + http_chunked(bytes(MIB + 1))).error == too_large
    assert raw.receive() == []
    assert raw.exchange(chunked + http_chunked(bytes(MIB))).status == 200


def test_abandoned_upload_leaves_nothing_and_its_length_reserves_nothing(landing):
    server, raw = landing()
    with raw.connect() as connection:
        connection.send(raw.head("PUT", path_of("cam/a"), 60 * MIB) + BODY)
        assert wait_for(lambda: server.metric("memory_used_bytes"), "the first bytes") < 2 * MIB
    wait_for(lambda: server.metric("memory_used_bytes") == 0, "the memory to come back")
    assert raw.get("cam/a").status == 404 and raw.receive() == []


def test_full_server_says_so_to_a_client_that_is_still_sending(landing):
    server, raw = landing("[disk]\nspool_limit = 0", ["--memory", "4MiB"])
    assert raw.exchange(raw.head("PUT", path_of("cam/a"), 60 * MIB) + bytes(16 * MIB)
                        ).error == SLOW_DOWN
    raw.store("cam/b", BODY)
    assert raw.consume(1) == [("cam/b", BODY)]


def test_full_disk_refuses_uploads_and_still_drains(landing):
    server, raw = landing()
    raw.store("cam/before", BODY)
    raw.sqs("CreateQueue", QueueName="probe")
    assert server.stop() == 0
    server.config.write_text(FULL_DISK)
    server.start()
    # The journals look at the free space once a second.
    probe = json.dumps({"QueueUrl": "probe", "MessageBody": "x"}).encode()
    wait_for(lambda: raw.sqs_reply("SendMessage", probe).status == 503, "the disk to seem full")
    assert raw.put("cam/after", BODY).error == SLOW_DOWN
    assert raw.get("cam/after").status == 404
    assert raw.consume(1) == [("cam/before", BODY)]


def test_what_cannot_be_spilled_at_shutdown_stays_in_the_arena(landing):
    server, raw = landing()
    raw.store("cam/a", BODY)
    server.kill()
    server.config.write_text(FULL_DISK)
    server.start()
    assert raw.put("cam/big", bytes(64 * MIB + 1)).error == SLOW_DOWN
    assert server.stop() == 1 and "keeps them for the next start" in server.log()
    server.config.write_text("")
    server.start()
    assert raw.consume(1) == [("cam/a", BODY)]


def test_full_tmpfs_means_full_and_not_a_crash(serve):
    server = serve(flags=["--memory", "64MiB"], start=False)
    # The small tmpfs exists only in the server's own mount namespace.
    confine = [require("unshare"), "--map-root-user", "--mount", "sh", "-c",
               f'mount -t tmpfs -o size=3m tmpfs {shlex.quote(str(server.memory))} && exec "$@"',
               "sh"]
    if subprocess.run([*confine, "true"], capture_output=True).returncode != 0:
        pytest.skip("this system does not let a user mount a tmpfs")
    server.command[:0] = confine
    server.start()
    raw = RawClient(server)
    uploads = [(f"cam/{number}", noise(MIB + 1, number)) for number in range(8)]
    for key, body in uploads:
        raw.store(key, body)
    assert settled(server, "spilled") >= 5
    assert raw.consume(8) == uploads


def test_ttl_in_seconds(landing, spill_after):
    server, raw = landing(ttl="2s", spill_after=spill_after)
    began = time.monotonic()
    raw.store("cam/a", BODY)
    wait_until_gone(raw, raw.receive()[0])
    assert time.monotonic() - began > 1.9
    wait_for(lambda: settled(server, "expired") + server.metric("stored_objects_expired_total")
             == 1, "the expiry to be counted")


def test_sigterm_finishes_open_requests_and_spills_the_rest(landing):
    server, raw = landing()
    raw.store("cam/1", BODY)
    raw.sqs("CreateQueue", QueueName="empty")
    with raw.connect() as upload, ThreadPoolExecutor() as pool:
        poll = pool.submit(raw.receive, queue="empty", WaitTimeSeconds=20)
        upload.send(raw.head("PUT", path_of("cam/2"), len(BODY), {"expect": "100-continue"}))
        assert upload.reply().status == 100
        upload.send(BODY[:1000])
        time.sleep(0.5)  # For the poll to arrive.
        server.process.send_signal(signal.SIGTERM)
        wait_for(lambda: not accepts(server.port), "the listener to close")
        assert poll.result() == []
        upload.send(BODY[1000:])
        assert upload.reply().status == 200
    assert server.process.wait(60) == 0
    assert list(server.memory.iterdir()) == []
    server.start()
    assert raw.consume(2) == [("cam/1", BODY), ("cam/2", BODY)]


def test_shutdown_grace_cuts_off_a_stalled_upload(landing):
    server, raw = landing('[http]\nshutdown_grace = "200ms"\nstall_timeout = "10m"')
    with raw.connect() as upload:
        upload.send(raw.head("PUT", path_of("cam/a"), MIB) + BODY)
        wait_for(lambda: server.metric("memory_used_bytes"), "the first bytes")
        assert server.stop() == 0
    server.start()
    assert raw.get("cam/a").status == 404 and raw.receive() == []


def test_restart_after_a_kill_finds_the_bytes_in_ram(landing):
    server, raw = landing()
    raw.store("cam/released", BODY)
    raw.consume(1)
    uploads = [(f"cam/{number}", noise(number * 100 * KIB, number)) for number in range(5)]
    for key, body in uploads:
        raw.store(key, body)
    with raw.connect() as upload:
        upload.send(raw.head("PUT", path_of("cam/half"), MIB) + BODY)
        server.kill()
    assert [arena.stat().st_mode & 0o777 for arena in server.memory.iterdir()] == [0o600]
    server.start()
    assert raw.get("cam/half").status == 404
    assert raw.consume(5) == uploads
    assert raw.get("cam/released").status == 404 and settled(server, "spilled") == 0


@pytest.mark.parametrize("harm", [lambda arena: arena.unlink(),
                                  lambda arena: arena.write_bytes(bytes(arena.stat().st_size))],
                         ids=["gone", "wiped"])
def test_lost_arena_names_each_lost_key(landing, harm):
    server, raw = landing()
    raw.store("safe/1", BODY)
    assert server.stop() == 0
    server.start()
    for key in ["cam/1", "cam/2"]:
        raw.store(key, BODY)
    server.kill()
    harm(next(server.memory.iterdir()))
    server.start()
    assert re.findall('is lost.* key="(.*?)"', server.log()) == ["cam/1", "cam/2"]
    assert settled(server, "lost") == 2
    assert {event.key: raw.plain("GET", event.url).status for event in raw.receive()} == {
        "safe/1": 200, "cam/1": 410, "cam/2": 410}
