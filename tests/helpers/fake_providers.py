"""A loopback stand-in for the real clients of OpenAI, Gemini, Bedrock and Ollama to talk to."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Says:
    """What the stand-in answers: text, a call, or a fault."""

    text: str = ""
    call: tuple | None = None
    # safety, blocked_prompt, malformed, silence, quota, bad_key, content_filter, or an HTTP status.
    fault: str | int | None = None
    # In place of the usual finish reason. An empty one is left out.
    ending: str | None = None


@dataclass
class Provider:
    """`answer` takes the request's JSON body and returns a Says."""

    answer: object = None
    port: int = 0
    requests: list = field(default_factory=list)
    paths: list = field(default_factory=list)
    keys: set = field(default_factory=set)
    closing: threading.Event = field(default_factory=threading.Event)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


def _error(fault, gemini):
    status = {"quota": 429, "bad_key": 400 if gemini else 401}.get(fault, fault)
    message = {
        "quota": "Quota exceeded: GenerateRequestsPerDayPerProjectPerModel"
        if gemini
        else "insufficient_quota",
        "bad_key": "API key not valid. API_KEY_INVALID" if gemini else "Incorrect API key provided",
    }.get(fault, "Try again later.")
    return status, {"error": {"code": status if gemini else message, "message": message, "status": "ERROR"}}


def _openai(says, number):
    message = {"role": "assistant", "content": says.text}
    if says.call or says.fault == "malformed":
        name, arguments = says.call or ("send", None)
        function = {"name": name, "arguments": "{not json" if arguments is None else json.dumps(arguments)}
        message["tool_calls"] = [{"id": f"call_{number}", "type": "function", "function": function}]
    blocked = says.fault in ("safety", "blocked_prompt")
    reason = "content_filter" if blocked else "tool_calls" if "tool_calls" in message else "stop"
    reason = reason if says.ending is None else says.ending or None
    return {
        "id": f"reply_{number}",
        "object": "chat.completion",
        "model": "stand-in",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def _gemini(says, number):
    usage = {"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}}
    if says.fault == "blocked_prompt":
        return {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, **usage}
    if says.fault:
        reason = {"safety": "SAFETY", "malformed": "MALFORMED_FUNCTION_CALL"}[says.fault]
        return {"candidates": [{"finishReason": reason}], **usage}
    part = (
        {"functionCall": {"name": says.call[0], "args": says.call[1]}} if says.call else {"text": says.text}
    )
    ending = {} if says.ending == "" else {"finishReason": says.ending or "STOP"}
    return {"candidates": [{"content": {"role": "model", "parts": [part]}, **ending}], **usage}


def _bedrock(says, number):
    call = says.call and {
        "toolUse": {"toolUseId": f"call_{number}", "name": says.call[0], "input": says.call[1]}
    }
    return {
        "output": {"message": {"role": "assistant", "content": [call or {"text": says.text}]}},
        "stopReason": says.ending or ("tool_use" if call else "end_turn"),
        "usage": {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110},
        "metrics": {"latencyMs": 1},
    }


def _ollama(says, number):
    calls = [{"function": {"name": says.call[0], "arguments": says.call[1]}}] if says.call else []
    message = {"role": "assistant", "content": says.text, "tool_calls": calls}
    counts = {"prompt_eval_count": 100, "eval_count": 10}
    return {"model": "m", "message": message, "done": True, "done_reason": says.ending or "stop", **counts}


def _reply(path, body, says, number):
    gemini = "contents" in body
    if says.fault == "content_filter":  # As Azure refuses a prompt.
        return 400, {"error": {"code": "content_filter", "message": "The response was filtered."}}
    if isinstance(says.fault, int) or says.fault in ("quota", "bad_key"):
        return _error(says.fault, gemini)
    by_path = {"converse": _bedrock, "chat": _ollama}
    return 200, by_path.get(path.rpartition("/")[2], _gemini if gemini else _openai)(says, number)


@contextmanager
def serving(answer=None):
    provider = Provider(answer)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path == "/token":  # Google's, for a service account.
                return self.send(200, {"access_token": "minted-token", "expires_in": 3600})
            body = json.loads(sent)
            provider.requests.append(body)
            provider.paths.append(self.path)
            key = self.headers["x-goog-api-key"] or self.headers["api-key"] or self.headers["Authorization"]
            provider.keys.add(re.sub(r"^\S+ (Credential=)?|/.*", "", key or ""))
            says = provider.answer(body)
            if says.fault == "silence":
                return provider.closing.wait(10)
            return self.send(*_reply(self.path, body, says, len(provider.requests)))

        def send(self, status, reply):
            data = json.dumps(reply).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        provider.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield provider
        finally:
            provider.closing.set()
            server.shutdown()
