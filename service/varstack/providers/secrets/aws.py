"""AWS Secrets Manager and Parameter Store, read through boto3."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http import HTTPStatus
from typing import Any, ClassVar
from urllib.parse import urlsplit

from varstack.model.secrets.stores import AuthMethod, Format, SecretStore, Setting, Version
from varstack.providers.loopback import is_loopback
from varstack.providers.secrets.reader import (
    BINARY,
    HEADER_TEXT,
    OWN_CREDENTIALS,
    CloudKind,
    Secret,
    SecretError,
    StaleClientError,
    ThrottledError,
)

_VERSION_ID_LENGTHS = range(32, 65)
_THROTTLED = ("ThrottlingException", "Throttling", "TooManyRequestsException", "RequestLimitExceeded")
_DENIED = ("AccessDeniedException", "AccessDenied")
_EXPIRED = ("ExpiredToken", "ExpiredTokenException")
_UNKNOWN_KEY = ("UnrecognizedClientException", "InvalidClientTokenId")
_WRONG_KEY = ("InvalidSignatureException", "SignatureDoesNotMatch")
_READ_ERRORS = {
    ("ResourceNotFoundException", "ParameterNotFound", "ParameterVersionNotFound"): (
        "it is missing: the name or version was not found in the store's region"
    ),
    ("InvalidRequestException",): "it was deleted, or is scheduled for deletion",
    ("DecryptionFailure", "InvalidKeyId"): "AWS cannot decrypt it with its KMS key",
    ("ValidationException", "InvalidParameterException"): "AWS does not take that name or version",
    _DENIED: "access is forbidden: the store's credentials may not read it, or use its KMS key",
    (*_EXPIRED, *_UNKNOWN_KEY, *_WRONG_KEY): (
        "access is forbidden: AWS refused the store's credentials, which are wrong or have expired"
    ),
}
_ROLE_ERRORS = {
    _DENIED: "access is forbidden: the service may not assume the store's role",
    _EXPIRED: "the store's role was not assumed, because the service's own AWS credentials have expired",
    (*_UNKNOWN_KEY, *_WRONG_KEY): (
        "the store's role was not assumed, because the service's own AWS credentials are wrong"
    ),
    ("RegionDisabledException",): "the store's role was not assumed, because STS is not active in its region",
    ("ValidationError",): "the store's role was not assumed, because STS does not take its ARN",
}


class _Aws(CloudKind):
    """What both of AWS's stores share: the settings, the credentials and the errors."""

    provider, extra, modules = "AWS", "aws", ("boto3",)
    service: ClassVar[str]
    settings = (
        Setting(
            "region",
            "Region",
            "For AWS: where the secrets are, such as `eu-west-1`.",
            Format("[a-z0-9]+(-[a-z0-9]+)+", "must be a region, such as eu-west-1"),
            required=True,
        ),
        Setting("endpoint_url", "Endpoint", "For AWS: in place of the region's.", "url", is_destination=True),
    )
    auth_methods = (
        OWN_CREDENTIALS,
        AuthMethod(
            "role",
            "a role",
            (
                Setting(
                    "role_arn",
                    "A role's ARN",
                    "An AWS role that the service assumes with its own credentials.",
                    Format(
                        "arn:[a-z-]+:iam::[0-9]{12}:role/[!-~]+",
                        "must be a role's ARN, such as arn:aws:iam::123456789012:role/varstack",
                    ),
                    required=True,
                ),
            ),
        ),
        AuthMethod(
            "access_key",
            "an access key",
            (
                Setting(
                    "access_key_id",
                    "An access key's id",
                    "An AWS key's id.",
                    Format("[A-Za-z0-9_-]+", "must be an access key's id"),
                    required=True,
                ),
                Setting(
                    "secret_access_key",
                    "The key's secret",
                    "The AWS key's secret.",
                    HEADER_TEXT,
                    True,
                    secret=True,
                ),
            ),
        ),
    )

    def connect(self, store: SecretStore) -> Any:
        import boto3

        # Below this level it logs the body of each reply.
        logging.getLogger("botocore").setLevel(logging.WARNING)
        endpoint = store.settings["endpoint_url"]
        with self._errors(_ROLE_ERRORS):
            # A new session looks the service's own credentials up afresh.
            session = boto3.Session(store.auth.get("access_key_id"), store.auth.get("secret_access_key"))
            if role := store.auth.get("role_arn"):
                # One of AWS's endpoints serves one service. Any other host stands in for all of AWS.
                is_of_aws = (urlsplit(endpoint or "").hostname or "").endswith(_aws_domains())
                sts = _client(session, store, "sts", None if is_of_aws else endpoint)
                lent = sts.assume_role(RoleArn=role, RoleSessionName="varstack")["Credentials"]
                keys = {
                    "aws_access_key_id": lent["AccessKeyId"],
                    "aws_secret_access_key": lent["SecretAccessKey"],
                    "aws_session_token": lent["SessionToken"],
                }
                return _client(session, store, self.service, endpoint, **keys)
            return _client(session, store, self.service, endpoint)

    def fetch(self, store: SecretStore, client: Any, path: str, version: Version, seconds: float) -> Secret:
        with self._errors(_READ_ERRORS):
            return self._get(client, path, version)

    def _get(self, client: Any, path: str, version: Version) -> Secret:
        raise NotImplementedError

    @contextmanager
    def _errors(self, reasons: dict[tuple[str, ...], str]) -> Iterator[None]:
        from botocore import exceptions
        from botocore.parsers import ResponseParserError

        try:
            yield
        except exceptions.ClientError as refusal:
            raise _refused(refusal.response, reasons) from None
        except exceptions.NoCredentialsError:
            raise StaleClientError("the service has no AWS credentials of its own") from None
        except exceptions.CredentialRetrievalError:
            raise StaleClientError("the service could not get its own AWS credentials", True) from None
        except (exceptions.ConnectTimeoutError, exceptions.ReadTimeoutError):
            raise self.timed_out() from None
        except exceptions.SSLError:
            raise SecretError("AWS failed the TLS handshake", True) from None
        except exceptions.ConnectionError:
            raise StaleClientError("AWS could not be reached", True) from None
        except exceptions.HTTPClientError:
            raise StaleClientError("AWS broke off the connection", True) from None
        except exceptions.BotoCoreError as failure:
            raise StaleClientError(
                f"the service's AWS settings are wrong ({type(failure).__name__})"
            ) from None
        except (ResponseParserError, LookupError, TypeError, ValueError, AttributeError):
            # botocore reads a reply as the shape that it expects, whatever came.
            raise SecretError("the reply is not that of AWS; check the store's endpoint_url") from None


class SecretsManager(_Aws):
    name, title, service = "aws-secrets-manager", "AWS Secrets Manager", "secretsmanager"
    # With no ":", a name can't be an ARN. AWS's own secrets have a "!", as in `rds!db-84df`.
    names = Format(r"[A-Za-z0-9/_+=.@!-]{1,512}", "are of names as AWS allows them, never ARNs")

    def reference_error(self, path: str, key: str | None, version: Version) -> str | None:
        if isinstance(version, int):
            return "has a number as its version, but Secrets Manager takes a version's id or staging label"
        return None

    def _get(self, client: Any, path: str, version: Version) -> Secret:
        choice = "VersionId" if len(str(version)) in _VERSION_ID_LENGTHS else "VersionStage"
        reply = client.get_secret_value(SecretId=path, **({choice: version} if version else {}))
        if "SecretBinary" in reply:
            raise SecretError(BINARY)
        return Secret(reply["SecretString"], reply["VersionId"])


class ParameterStore(_Aws):
    """A nested parameter starts with a slash, which a reference may leave out."""

    name, title, service = "aws-ssm", "AWS Parameter Store", "ssm"
    # With no ":", a name can be neither an ARN nor a name with a version.
    names = Format(r"[A-Za-z0-9/_.-]{1,2048}", "are of names as AWS allows them, never ARNs")

    def parts(self, path: str) -> list[str]:
        return super().parts(path.removeprefix("/"))

    def _get(self, client: Any, path: str, version: Version) -> Secret:
        name = f"/{path.removeprefix('/')}" if "/" in path else path
        reply = client.get_parameter(Name=f"{name}:{version}" if version else name, WithDecryption=True)
        return Secret(reply["Parameter"]["Value"], reply["Parameter"].get("Version"))


def _client(session: Any, store: SecretStore, service: str, endpoint: str | None, **keys: str) -> Any:
    from botocore.config import Config

    config = Config(
        connect_timeout=store.timeout_seconds,
        read_timeout=store.timeout_seconds,
        retries={"total_max_attempts": 1},
        proxies={} if is_loopback(endpoint or "") else None,
    )
    return session.client(service, store["region"], endpoint_url=endpoint, config=config, **keys)


@cache
def _aws_domains() -> tuple[str, ...]:
    """The endings of the hosts of every partition that botocore knows."""
    from botocore.loaders import Loader

    outputs = [partition["outputs"] for partition in Loader().load_data("partitions")["partitions"]]
    return tuple(f".{output[key]}" for output in outputs for key in ("dnsSuffix", "dualStackDnsSuffix"))


def _refused(response: Any, reasons: dict[tuple[str, ...], str]) -> Exception:
    code = response.get("Error", {}).get("Code")
    status = response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    if code in _THROTTLED or status == HTTPStatus.TOO_MANY_REQUESTS:
        return ThrottledError()
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        return SecretError(f"AWS failed with status {status}", transient=True)
    reason = next((reason for codes, reason in reasons.items() if code in codes), None)
    # A role's sessions that were revoked are denied, as if by a policy.
    error = StaleClientError if code in (*_DENIED, *_EXPIRED, *_UNKNOWN_KEY, *_WRONG_KEY) else SecretError
    return error(reason or f"AWS refused the request with status {status}")
