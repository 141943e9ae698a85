"""Each source of AWS credentials, on a stand-in. A stand-in for SQS shows what was signed with."""

import datetime
import json
from urllib.parse import parse_qs

import pytest

from harness.process import wait_for
from support import RawClient, new_queue


class Issuer:
    """Hands out numbered credentials that last eight seconds."""

    def __init__(self):
        self.issued = 0
        self.expiry = {}
        self.failing = False

    def answer(self):
        if self.failing:
            return 500, {}, b""
        self.issued += 1
        name = f"key-{self.issued}"
        self.expiry[name] = now().replace(microsecond=0) + datetime.timedelta(seconds=8)
        return 200, {}, json.dumps({
            "AccessKeyId": name, "SecretAccessKey": "secret", "Token": f"token-{self.issued}",
            "Expiration": self.expiry[name].strftime("%Y-%m-%dT%H:%M:%SZ")}).encode()

    def answer_as_sts(self, _request):
        grant = json.loads(self.answer()[2])
        grant["SessionToken"] = grant.pop("Token")
        members = "".join(f"<{name}>{value}</{name}>" for name, value in grant.items())
        return 200, {}, f"<R><Result><Credentials>{members}</Credentials></Result></R>".encode()


def now():
    return datetime.datetime.now(datetime.timezone.utc)


def access_key_of(request):
    return request.headers["authorization"].split("Credential=")[1].split("/")[0]


@pytest.fixture
def signing(stand_in, serve):
    """Starts a server. Gives it, and a function that says what its next event is signed with."""
    queue = stand_in(lambda _: (200, {}, b'{"Successful": [{"Id": "0"}]}'))

    def start(**environment):
        server = serve(f'[buckets.landing]\nqueue = "{queue.url}/123456789012/q.fifo"',
                       **environment)

        def signed_with():
            before = len(queue.requests)
            RawClient(server).store("cam/1", b"bytes")
            request = wait_for(lambda: queue.requests[before:], "the event")[-1]
            return access_key_of(request), request.headers.get("x-amz-security-token")

        return server, signed_with

    return start


def assert_refreshed_in_time(issuer, signed_with):
    first = signed_with()
    assert first == (f"key-{issuer.issued}", f"token-{issuer.issued}")
    wait_for(lambda: signed_with() != first, "new credentials")
    assert now() < issuer.expiry[first[0]]
    assert issuer.issued <= 3


def test_the_environment_comes_first(signing, tmp_path):
    (tmp_path / "credentials").write_text("[default]\naws_access_key_id=p\naws_secret_access_key=s")
    _, signed_with = signing(AWS_ACCESS_KEY_ID="id", AWS_SECRET_ACCESS_KEY="s",
                             AWS_SESSION_TOKEN="token",
                             AWS_SHARED_CREDENTIALS_FILE=str(tmp_path / "credentials"))
    assert signed_with() == ("id", "token")


def test_a_profile_as_windows_saves_it(signing, tmp_path):
    (tmp_path / "credentials").write_bytes(
        "\ufeff[video]\r\n; a note\r\nAWS_Access_Key_Id = right\r\naws_secret_access_key = s\r\n"
        "\r\n[default]\r\naws_access_key_id = wrong\r\naws_secret_access_key = s\r\n".encode())
    _, signed_with = signing(AWS_PROFILE="video",
                             AWS_SHARED_CREDENTIALS_FILE=str(tmp_path / "credentials"))
    assert signed_with() == ("right", None)


def test_a_profiles_role_is_assumed_with_its_source(signing, stand_in, tmp_path):
    issuer = Issuer()
    sts = stand_in(issuer.answer_as_sts)
    (tmp_path / "config").write_text(
        "[default]\nrole_arn = arn:aws:iam::1:role/r\nsource_profile = base\n"
        "[profile base]\naws_access_key_id = base\naws_secret_access_key = s\n")
    _, signed_with = signing(AWS_CONFIG_FILE=str(tmp_path / "config"), AWS_ENDPOINT_URL_STS=sts.url)
    assert_refreshed_in_time(issuer, signed_with)
    assert access_key_of(sts.requests[0]) == "base"
    assert parse_qs(sts.requests[0].body.decode())["Action"] == ["AssumeRole"]


def test_a_web_identitys_token_is_read_again_for_each_refresh(signing, stand_in, tmp_path):
    issuer = Issuer()
    sts = stand_in(issuer.answer_as_sts)
    token = tmp_path / "token"
    token.write_text("first\n")
    server, signed_with = signing(AWS_WEB_IDENTITY_TOKEN_FILE=str(token),
                                  AWS_ROLE_ARN="arn:aws:iam::1:role/r",
                                  AWS_ENDPOINT_URL_STS=sts.url)
    token.write_text("second-token")
    assert_refreshed_in_time(issuer, signed_with)
    forms = [parse_qs(request.body.decode()) for request in sts.requests]
    assert [forms[0]["WebIdentityToken"], forms[-1]["WebIdentityToken"]] == [
        ["first"], ["second-token"]]
    assert "authorization" not in sts.requests[0].headers
    assert "second-token" not in server.log()


def test_moto_takes_the_web_identity_request(serve, moto, aws_sqs, tmp_path):
    (tmp_path / "token").write_text("a-token")
    queue = new_queue(aws_sqs)
    server = serve(f'[buckets.landing]\nqueue = "{queue}"', AWS_ENDPOINT_URL=moto.url,
                   AWS_WEB_IDENTITY_TOKEN_FILE=str(tmp_path / "token"),
                   AWS_ROLE_ARN="arn:aws:iam::123456789012:role/layover")
    RawClient(server).store("cam/1", b"bytes")
    assert len(aws_sqs.receive_message(QueueUrl=queue)["Messages"]) == 1


def test_a_containers_credentials_serve_on_while_the_refresh_fails(signing, stand_in, tmp_path):
    issuer = Issuer()
    agent = stand_in(lambda _: issuer.answer())
    (tmp_path / "token").write_text("pod-token")
    _, signed_with = signing(AWS_CONTAINER_CREDENTIALS_FULL_URI=f"{agent.url}/v1/credentials",
                             AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=str(tmp_path / "token"))
    issuer.failing = True
    while len(agent.requests) == 1:
        assert signed_with() == ("key-1", "token-1")
    assert now() < issuer.expiry["key-1"]
    issuer.failing = False
    wait_for(lambda: signed_with() == ("key-2", "token-2"), "new credentials")
    assert {(request.target, request.headers["authorization"]) for request in agent.requests} == {
        ("/v1/credentials", "pod-token")}


def test_the_instances_metadata_is_asked_with_a_session_token(signing, stand_in):
    issuer = Issuer()

    def metadata(request):
        if (request.method, request.target) == ("PUT", "/latest/api/token"):
            assert request.headers["x-aws-ec2-metadata-token-ttl-seconds"]
            return 200, {}, b"session"
        if request.headers.get("x-aws-ec2-metadata-token") != "session":
            return 401, {}, b""
        role = request.target.removeprefix("/latest/meta-data/iam/security-credentials/")
        return issuer.answer() if role == "the-role" else (200, {}, b"the-role\n")

    _, signed_with = signing(AWS_EC2_METADATA_DISABLED="false",
                             AWS_EC2_METADATA_SERVICE_ENDPOINT=stand_in(metadata).url)
    assert_refreshed_in_time(issuer, signed_with)


@pytest.mark.parametrize("environment, cause", [
    ({}, "no AWS credentials"),
    ({"AWS_ACCESS_KEY_ID": "id"}, "AWS_SECRET_ACCESS_KEY is not"),
    ({"AWS_PROFILE": "absent"}, 'no AWS profile "absent"'),
    ({"AWS_WEB_IDENTITY_TOKEN_FILE": "/dev/null"}, "AWS_ROLE_ARN"),
])
def test_without_credentials_the_start_fails_with_the_cause(stand_in, serve, environment, cause):
    queue = stand_in(lambda _: (500, {}, b""))
    server = serve(f'[buckets.landing]\nqueue = "{queue.url}/1/q.fifo"', start=False, **environment)
    with pytest.raises(RuntimeError, match=cause):
        server.start()
