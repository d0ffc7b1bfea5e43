"""How providers' errors are classed, and how the retries that a client makes by itself are noticed."""

import asyncio
from types import SimpleNamespace

import httpx
import pytest
import urllib3
from helpers.fake_providers import Says, serving

from aspire_graph.worker.failures import classify, refused_reply
from aspire_graph.worker.langchain.retries import noticing_retries, without_own_retries


def error(text="", name="Error", **fields):
    return type(name, (Exception,), fields)(text)


def bedrock(text, status, **headers):
    return error(text, response={"ResponseMetadata": {"HTTPStatusCode": status, "HTTPHeaders": headers}})


def http(status, text="", **headers):
    return error(text, response=SimpleNamespace(status_code=status, headers=headers))


@pytest.mark.parametrize(
    ("raised", "kind", "wait"),
    [
        (bedrock("ThrottlingException", 429, **{"retry-after": "3"}), "rate", 3),
        (bedrock("ThrottlingException: Too many tokens per day", 429), "quota", None),
        (bedrock("ServiceQuotaExceededException", 400), "quota", None),
        (bedrock("ExpiredTokenException", 403), "key", None),
        (bedrock("ModelErrorException", 424), "passing", None),
        (bedrock("ValidationException", 400), "lasting", None),
        (bedrock("An error occurred (throttlingException)", 200), "rate", None),
        (error("overloaded_error", status_code=200), "passing", None),
        (http(429, **{"retry-after-ms": "1500"}), "rate", 1.5),
        (http(429, "Please retry after 6 seconds."), "rate", 6),
        (http(402), "quota", None),
        (error("model not found", status_code=404), "lasting", None),
        (error(name="EndpointConnectionError"), "passing", None),
        (error(name="NoCredentialsError"), "key", None),
        (error("invalid_grant", name="RefreshError"), "key", None),
    ],
)
def test_errors_are_classed_by_what_would_help(raised, kind, wait):
    failure = classify(raised)
    assert (failure["kind"], failure["wait"], refused_reply(raised)) == (kind, wait, None)


def test_a_filter_is_no_outage_unless_the_filter_itself_is_down():
    assert refused_reply(http(400, "{'code': 'content_filter'}")).fault == "blocked"
    assert refused_reply(http(503, "The content filter is unavailable")) is None


def test_a_client_that_was_built_before_is_told_not_to_retry():
    sdk = SimpleNamespace(max_retries=2)
    without_own_retries(SimpleNamespace(client=SimpleNamespace(_client=sdk)))
    assert sdk.max_retries == 0


async def post_async(url):
    async with httpx.AsyncClient(trust_env=False) as client:
        await client.post(url, json={})


@pytest.mark.parametrize(
    "post",
    [
        lambda url: httpx.post(url, json={}, trust_env=False),
        lambda url: asyncio.run(post_async(url)),
        lambda url: urllib3.request("POST", url, json={}),
    ],
    ids=["httpx", "async", "urllib3"],
)
def test_each_repeated_request_is_noticed_before_it_is_sent(post):
    sent_before = []
    with serving(lambda body: Says(fault=503)) as provider:
        with noticing_retries(lambda: sent_before.append(len(provider.requests))):
            for path in ("token", "model", "model", "model"):
                post(f"{provider.url}/{path}")
        post(f"{provider.url}/model")
    assert sent_before == [1, 2]
