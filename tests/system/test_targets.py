"""Events to SQS, SNS, Lambda and webhooks, and the relay. moto stands in for SQS and SNS."""

import base64
import hashlib
import hmac
import json
import signal
import subprocess
import sys
import threading

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from harness.process import ACCESS_KEY, SECRET_KEY, client_environment, wait_for
from support import QUEUE, Event, RawClient, control, new_queue, noise, path_of, refused, status_of

SECRET = b"a secret of enough bytes"
NAMES = [f"{camera}/{number}" for number in range(5) for camera in ("cam-a", "bebek odası")]
FUNCTION = "arn:aws:lambda:eu-west-1:123456789012:function:detect"


def webhook(url, settings=""):
    return (f'[[buckets.landing.notify]]\nwebhook = "{url}"\n'
            f'secret = "whsec_{base64.b64encode(SECRET).decode()}"\n{settings}\n')


def key_in(request):
    return Event({"Body": request.body}).key


def by_camera(names):
    return sorted(names, key=lambda name: name.split("/")[0])


def take(sqs, queue, count):
    taken = []

    def receive():
        for message in sqs.receive_message(QueueUrl=queue, MaxNumberOfMessages=10,
                                           AttributeNames=["All"]).get("Messages", []):
            taken.append(Event(message))
            sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
        return len(taken) >= count

    wait_for(receive, f"{count} events")
    return taken


def test_the_outside_queue_has_the_event_before_the_200(serve_on_aws, aws_sqs):
    queue = new_queue(aws_sqs)
    raw = RawClient(serve_on_aws(f'[buckets.landing]\nqueue = "{queue}"'))
    for count, name in enumerate(NAMES, 1):
        raw.store(name, name.encode())
        assert aws_sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["All"])[
            "Attributes"]["ApproximateNumberOfMessages"] == str(count)
    events = take(aws_sqs, queue, len(NAMES))
    assert by_camera(event.key for event in events) == by_camera(NAMES)
    for event in events:
        attributes, ours = event.message["Attributes"], event.record["layover"]
        assert (attributes["MessageGroupId"], attributes["MessageDeduplicationId"]) == (
            ours["group"], ours["id"])
        assert raw.plain("GET", event.url).body == event.key.encode()


def test_while_the_queue_is_away_uploads_are_answered_and_their_events_follow_in_order(
        serve_on_aws, aws_sqs, gate, moto):
    door = gate(moto)
    queue = new_queue(aws_sqs, through=door)
    server = serve_on_aws(f'[buckets.landing]\nqueue = "{queue}"')
    door.down = True
    for name in NAMES:
        RawClient(server).store(name, b"bytes")
    assert server.metric("events_pending") == len(NAMES)
    assert server.metric("oldest_event_age_seconds") >= 2
    assert "10 events wait for" in control(server, "status")
    assert "answered before its event was queued" in control(server, "trace", NAMES[0])
    server.kill()
    server.start()
    door.down = False
    assert by_camera(event.key for event in take(aws_sqs, queue, len(NAMES))) == by_camera(NAMES)


def test_deleting_a_message_through_the_relay_frees_its_object(serve_on_aws, aws_sqs, stock_boto3):
    queue = new_queue(aws_sqs)
    server = serve_on_aws(f'[buckets.landing]\nqueue = "{queue}"')
    raw, sqs = RawClient(server), stock_boto3.client("sqs", server)
    for name in NAMES[:3]:
        raw.store(name, b"bytes")
    aws_sqs.send_message(QueueUrl=queue, MessageBody="someone else's", MessageGroupId="other",
                         MessageDeduplicationId="1")
    assert sqs.get_queue_url(QueueName=queue.split("/")[-1])["QueueUrl"].startswith(server.url)
    handles = [message["ReceiptHandle"] for message in sqs.receive_message(
        QueueUrl=queue, MaxNumberOfMessages=10, WaitTimeSeconds=1)["Messages"]]
    assert len(handles) == 4

    server.kill()
    server.start()
    sqs.change_message_visibility(QueueUrl=queue, ReceiptHandle=handles[0], VisibilityTimeout=60)
    assert server.metric("held_objects") == 3
    sqs.delete_message(QueueUrl=queue, ReceiptHandle=handles[0])
    assert server.metric("held_objects") == 2
    answer = sqs.delete_message_batch(QueueUrl=queue, Entries=[
        {"Id": str(number), "ReceiptHandle": handle} for number, handle in enumerate(handles[1:])])
    assert len(answer["Successful"]) == 3 and server.metric("held_objects") == 0
    left = sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["All"])["Attributes"]
    assert left["ApproximateNumberOfMessagesNotVisible"] == "0"


def test_the_relay_frees_nothing_when_the_delete_fails_and_passes_on_only_a_workers_calls(
        serve_on_aws, aws_sqs, client_for):
    queue = new_queue(aws_sqs)
    server = serve_on_aws(f'[buckets.landing]\nqueue = "{queue}"')
    sqs = client_for("sqs", server)
    RawClient(server).store("cam/1", b"bytes")
    handle = sqs.receive_message(QueueUrl=queue)["Messages"][0]["ReceiptHandle"]
    with refused("ReceiptHandleIsInvalid"):
        sqs.delete_message(QueueUrl=queue, ReceiptHandle=handle + "x")
    with refused("AWS.SimpleQueueService.UnsupportedOperation"):
        sqs.purge_queue(QueueUrl=queue)
    assert server.metric("held_objects") == 1


DYING_WORKER = """
import boto3, json, os, signal, sys, urllib.request
sqs = boto3.client("sqs", endpoint_url=sys.argv[1], region_name="us-east-1")
(message,) = sqs.receive_message(QueueUrl=sys.argv[2], VisibilityTimeout=1)["Messages"]
url = json.loads(message["Body"])["Records"][0]["layover"]["url"]
sys.stdout.buffer.write(urllib.request.urlopen(url).read())
sys.stdout.flush()
os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.parametrize("where", ["embedded", "outside"])
def test_a_worker_killed_after_downloading_gets_the_same_bytes_again(serve_on_aws, request, where):
    queue = new_queue(request.getfixturevalue("aws_sqs")) if where == "outside" else QUEUE
    server = serve_on_aws(f'[buckets.landing]\nqueue = "{queue}"')
    raw, body = RawClient(server), noise(100_000)
    raw.store("cam/1", body)
    worker = subprocess.run([sys.executable, "-c", DYING_WORKER, server.url, queue],
                            capture_output=True, env=client_environment())
    assert (worker.returncode, worker.stdout) == (-signal.SIGKILL, body), worker.stderr
    (event,) = raw.receive(queue=queue, WaitTimeSeconds=10)
    assert raw.plain("GET", event.url).body == body
    raw.sqs("DeleteMessage", queue, ReceiptHandle=event.message["ReceiptHandle"])
    assert raw.plain("GET", event.url).status == 410


@pytest.mark.parametrize("fifo", [False, True], ids=["standard", "fifo"])
def test_sqs_and_sns_get_the_events_that_their_filters_match(
        serve_on_aws, aws_sqs, client_for, moto, fifo):
    direct, subscribed = new_queue(aws_sqs, fifo), new_queue(aws_sqs, fifo)
    sns = client_for("sns", moto)
    topic = sns.create_topic(Name=subscribed.split("/")[-1],
                             Attributes={"FifoTopic": "true"} if fifo else {})["TopicArn"]
    sns.subscribe(TopicArn=topic, Protocol="sqs", Attributes={"RawMessageDelivery": "true"},
                  Endpoint=aws_sqs.get_queue_attributes(
                      QueueUrl=subscribed, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"])
    server = serve_on_aws(f"""
        [[buckets.landing.notify]]
        queue = "{direct}"
        prefix = "cam-a/"
        [[buckets.landing.notify]]
        topic = "{topic}"
        endpoint = "{moto.url}"
        suffix = "/4"
        events = ["s3:ObjectCreated:*", "s3:ObjectRemoved:*"]""")
    for name in NAMES:
        RawClient(server).store(name, b"bytes")
    assert RawClient(server).request("DELETE", path_of("cam-a/4")).status == 204
    wait_for(lambda: server.metric("events_pending") == 0, "the events")
    assert [event.key for event in take(aws_sqs, direct, 5)] == NAMES[::2]
    assert sorted((event.key, event.record["eventName"])
                  for event in take(aws_sqs, subscribed, 3)) == [
        ("bebek odası/4", "ObjectCreated:Put"), ("cam-a/4", "ObjectCreated:Put"),
        ("cam-a/4", "ObjectRemoved:Delete")]


def test_a_function_is_invoked_again_when_it_fails_or_is_throttled(serve_on_aws, stand_in):
    answers = [(200, {"x-amz-function-error": "Unhandled"}, b"{}"), (429, {}, b"{}")]
    service = stand_in(lambda _: answers.pop() if answers else (200, {}, b"null"))
    server = serve_on_aws(f'[[buckets.landing.notify]]\nfunction = "{FUNCTION}"',
                          AWS_ENDPOINT_URL_LAMBDA=service.url)
    for name in ("cam/1", "cam/2"):
        RawClient(server).store(name, b"bytes")
    wait_for(lambda: server.metric("events_pending") == 0, "the invocations")
    assert [key_in(request) for request in service.requests] == ["cam/1"] * 3 + ["cam/2"]

    request = service.requests[0]
    assert request.target == f"/2015-03-31/functions/{FUNCTION.replace(':', '%3A')}/invocations"
    assert request.headers["authorization"] == authorization_by_botocore(service.url, request)


def authorization_by_botocore(url, request):
    names = request.headers["authorization"].split("SignedHeaders=")[1].split(",")[0]
    again = AWSRequest("POST", url + request.target, data=request.body,
                       headers={name: request.headers[name] for name in names.split(";")})
    again.context["timestamp"] = request.headers["x-amz-date"]
    signer = SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "lambda", "eu-west-1")
    text = signer.string_to_sign(again, signer.canonical_request(again))
    return (f"AWS4-HMAC-SHA256 Credential={signer.scope(again)}, SignedHeaders={names}, "
            f"Signature={signer.signature(text, again)}")


def test_a_webhook_is_signed_and_a_hanging_one_holds_up_nothing_else(serve_on_aws, stand_in):
    released = threading.Event()
    hanging = stand_in(lambda _: released.wait(60) and (204, {}, b""))
    prompt = stand_in(lambda _: (204, {}, b""))
    server = serve_on_aws(webhook(hanging.url) + webhook(f"{prompt.url}/hook?token=private"))
    for name in NAMES:
        RawClient(server).store(name, b"bytes")
    wait_for(lambda: len(prompt.requests) == len(NAMES), "the prompt webhook")
    assert by_camera(map(key_in, prompt.requests)) == by_camera(NAMES)
    assert server.metric("queue_messages") == len(NAMES)
    wait_for(lambda: sorted(map(key_in, hanging.requests)) == sorted(NAMES[:2]), "each first")

    released.set()
    wait_for(lambda: len(hanging.requests) == len(NAMES), "the hanging webhook")
    assert by_camera(map(key_in, hanging.requests)) == by_camera(NAMES)
    for request in prompt.requests:
        signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}."
        signature = hmac.digest(SECRET, signed.encode() + request.body, hashlib.sha256)
        assert request.headers["webhook-signature"] == f"v1,{base64.b64encode(signature).decode()}"
    assert "private" not in json.dumps(status_of(server)) + server.log()


def test_a_hanging_target_does_not_keep_the_server_from_stopping(serve_on_aws, stand_in):
    released = threading.Event()
    service = stand_in(lambda _: released.wait(100) and (200, {}, b"null"))
    server = serve_on_aws(
        f'[http]\nshutdown_grace = "1s"\n[[buckets.landing.notify]]\nfunction = "{FUNCTION}"\n'
        f'endpoint = "{service.url}"')
    RawClient(server).store("cam/1", b"bytes")
    wait_for(lambda: service.requests, "the invocation")
    server.process.terminate()
    assert server.process.wait(60) == 0
    released.set()
    server.start()
    wait_for(lambda: len(service.requests) == 2, "the invocation again")


def test_an_event_that_keeps_being_refused_is_set_aside_shown_and_sent_again(
        serve_on_aws, stand_in):
    unwanted, taken = {"cam/bad"}, []

    def choosy(request):
        if key_in(request) in unwanted:
            return 422, {}, b""
        taken.append(key_in(request))
        return 200, {}, b""

    server = serve_on_aws('[buckets.landing]\nset_aside_after = "500ms"\n'
                          + webhook(stand_in(choosy).url))
    for name in ("cam/bad", "cam/next", "other/1"):
        RawClient(server).store(name, b"bytes")
    wait_for(lambda: len(taken) == 2, "the other events")
    assert taken == ["other/1", "cam/next"]
    assert 'set aside: "cam/bad"' in control(server, "status")
    assert "status 422" in status_of(server)["buckets"][0]["set_aside"][0]["cause"]

    assert server.stop() == 0
    server.start()
    assert server.metric("events_set_aside") == 1
    unwanted.clear()
    assert control(server, "resend").startswith("1 events")
    wait_for(lambda: taken[-1] == "cam/bad", "the event again")
    assert server.metric("events_set_aside") == 0
