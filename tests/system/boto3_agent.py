"""Makes boto3 calls for a test in another Python, which has another version of boto3."""

import functools
import pickle
import subprocess
import sys

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError


class Agent:
    def __init__(self, python, environment):
        self._process = subprocess.Popen([python, __file__], env=environment,
                                         stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.sqs_protocol = pickle.load(self._process.stdout)

    def close(self):
        self._process.communicate(timeout=30)

    def client(self, service, server, signature_version=None):
        authority = str(server.certificate.cert) if server.certificate else None
        return RemoteClient(self, (service, server.url, authority, signature_version))

    def call(self, client, method, /, *arguments, **parameters):
        pickle.dump((client, method, arguments, parameters), self._process.stdin)
        self._process.stdin.flush()
        answer, error = pickle.load(self._process.stdout)
        if error:
            raise ClientError(error, method)
        return answer


class RemoteClient:
    def __init__(self, agent, description):
        self._call = functools.partial(agent.call, description)

    def __getattr__(self, method):
        return functools.partial(self._call, method)


@functools.cache
def local_client(service, url, authority, signature_version):
    return boto3.client(service, endpoint_url=url, verify=authority, region_name="us-east-1",
                        config=Config(signature_version=signature_version))


def answer_with(value):
    pickle.dump(value, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def serve():
    answer_with(local_client("sqs", "http://127.0.0.1", None, None).meta.service_model.protocol)
    while sys.stdin.buffer.peek(1):
        client, method, arguments, parameters = pickle.load(sys.stdin.buffer)
        try:
            answer = getattr(local_client(*client), method)(*arguments, **parameters)
            if method == "get_object":
                answer["Body"] = answer["Body"].read()
            answer_with((answer, None))
        except ClientError as error:
            answer_with((None, error.response))
        except Exception as error:
            answer_with((None, {"Error": {"Code": type(error).__name__, "Message": str(error)}}))


if __name__ == "__main__":
    serve()
