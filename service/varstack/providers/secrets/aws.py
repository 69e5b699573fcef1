"""Reading secrets from AWS Secrets Manager and Parameter Store."""

import time
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from botocore import exceptions
from botocore.parsers import ResponseParserError

from varstack.model import exact_json
from varstack.model.secrets.stores import SecretStore, StoreKind
from varstack.model.sets.entries import SecretRef
from varstack.providers.secrets.aws_clients import client_of, forget_client
from varstack.providers.secrets.reader import Secret, SecretError, tries

_VERSION_ID_LENGTHS = range(32, 65)
_THROTTLED = ("ThrottlingException", "Throttling", "TooManyRequestsException", "RequestLimitExceeded")
# By AWS's codes.
_REASONS = {
    code: reason
    for codes, reason in {
        "ResourceNotFoundException ParameterNotFound ParameterVersionNotFound": (
            "it is missing: the name or version was not found in the store's region"
        ),
        "InvalidRequestException": "it was deleted, or is scheduled for deletion",
        "AccessDeniedException AccessDenied": (
            "access is forbidden: the store's credentials may not read it, or use its KMS key"
        ),
        "DecryptionFailure InvalidKeyId": "AWS cannot decrypt it with its KMS key",
        "UnrecognizedClientException InvalidClientTokenId InvalidSignatureException SignatureDoesNotMatch "
        "ExpiredToken ExpiredTokenException": (
            "access is forbidden: AWS refused the store's credentials, which are wrong or have expired"
        ),
        "ValidationException InvalidParameterException": "AWS does not take that name or version",
    }.items()
    for code in codes.split()
}
# By botocore's errors, the first that fits: the reason, and whether trying again may help.
_FAILURES: tuple[tuple[type[Exception], str, bool], ...] = (
    (exceptions.NoCredentialsError, "the service has no AWS credentials of its own", False),
    (exceptions.CredentialRetrievalError, "the service could not get its own AWS credentials", True),
    (exceptions.ConnectTimeoutError, "AWS timed out: it was too slow to connect", True),
    (exceptions.ReadTimeoutError, "AWS timed out: it was too slow to answer", True),
    (exceptions.SSLError, "AWS failed the TLS handshake", True),
    (exceptions.ConnectionError, "AWS could not be reached", True),
    (exceptions.HTTPClientError, "AWS broke off the connection", True),
)
_FOREIGN = "the reply is not that of AWS; check the store's endpoint_url"


class AwsReader:
    def __init__(self, store: SecretStore) -> None:
        self._store = store
        self._deadline = time.monotonic() + store.timeout_seconds
        self._client: Any = None
        self._get = _get_secret if store.kind is StoreKind.SECRETS_MANAGER else _get_parameter
        self._read: dict[tuple[str, int | str | None], Secret] = {}

    def read(self, reference: SecretRef) -> Secret:
        self._client = self._client or self._ask(lambda: client_of(self._store))
        asked = (self._store.name_of(reference.path), reference.version)
        if asked not in self._read:
            self._read[asked] = self._ask(lambda: self._get(self._client, *asked))
        whole = self._read[asked]
        return whole if reference.key is None else _field(whole, reference.key)

    def _ask(self, request: Callable[[], Any]) -> Any:
        if time.monotonic() >= self._deadline:
            seconds = self._store.timeout_seconds
            raise SecretError(f"AWS timed out: it was too slow to answer within {seconds} seconds", True)
        for _ in tries(self._deadline):
            try:
                return request()
            except exceptions.ClientError as refusal:
                if refusal.response.get("Error", {}).get("Code") not in _THROTTLED:
                    raise _refused(refusal) from None
            except exceptions.BotoCoreError as failure:
                forget_client(self._store)
                raise _failed(failure) from None
            except (ResponseParserError, LookupError, TypeError, ValueError, AttributeError):
                # botocore reads a reply as the shape that it expects, whatever came.
                raise SecretError(_FOREIGN) from None
        raise SecretError("AWS is limiting the rate of requests", transient=True)


def _get_secret(client: Any, name: str, version: int | str | None) -> Secret:
    choice = "VersionId" if len(str(version)) in _VERSION_ID_LENGTHS else "VersionStage"
    reply = client.get_secret_value(SecretId=name, **({choice: version} if version else {}))
    if "SecretBinary" in reply:
        raise SecretError("it is binary, and a variable holds text; store it as a string, such as base64")
    return Secret(reply["SecretString"], reply["VersionId"])


def _get_parameter(client: Any, name: str, version: int | str | None) -> Secret:
    response = client.get_parameter(Name=f"{name}:{version}" if version else name, WithDecryption=True)
    return Secret(response["Parameter"]["Value"], response["Parameter"].get("Version"))


def _field(whole: Secret, key: str) -> Secret:
    try:
        data = exact_json.loads(str(whole.data))
    except (ValueError, ArithmeticError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise SecretError(f'it is not a JSON object, so it has no key "{key}"')
    if key not in data:
        raise SecretError(f'the key "{key}" is missing from it')
    return Secret(data[key], whole.version)


def _refused(refusal: exceptions.ClientError) -> SecretError:
    code = refusal.response.get("Error", {}).get("Code")
    status = refusal.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
        return SecretError(f"AWS failed with status {status}", transient=True)
    if refusal.operation_name == "AssumeRole":
        return SecretError("access is forbidden: the service may not assume the store's role")
    return SecretError(_REASONS.get(code, f"AWS refused the request with status {status}"))


def _failed(failure: Exception) -> SecretError:
    for kind, reason, transient in _FAILURES:
        if isinstance(failure, kind):
            return SecretError(reason, transient)
    return SecretError(f"the service's AWS settings are wrong ({type(failure).__name__})")
