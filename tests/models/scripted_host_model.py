"""A loopback model that speaks the wire formats of Claude Code, Codex and Gemini CLI."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def anthropic(step):
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": f"toolu_{id(step)}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 0}
    message = {"id": f"msg_{id(step)}", "role": "assistant", "model": "claude-sonnet-4-5", "content": []}
    stop = {"stop_reason": "end_turn" if isinstance(step, str) else "tool_use"}
    return [
        {"type": "message_start", "message": {**message, "type": "message", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ]


def openai(step):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    else:
        item = {"type": "custom_tool_call", "call_id": f"c{id(step)}", "name": step[0], "input": step[1]}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r", "usage": usage}},
    ]


def google(step):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step[0], "args": step[1]}}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


FORMATS = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode(errors="replace")
        events = next((f for end, f in FORMATS.items() if self.path.split("?")[0].endswith(end)), None)
        step = 404
        if events:
            self.server.requests.append(f"{self.path}\n{self.headers}\n{body}")
            script = self.server.script
            step = script.pop(0) if len(script) > 1 else script[0]
        if isinstance(step, int):
            status, kind = step, "application/json"
            message = "The model is not found" if step == 404 else "Refused"
            text = json.dumps({"error": {"code": step, "type": "error", "message": message}})
        else:
            status, kind = 200, "text/event-stream"
            text = "".join(
                (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
                for event in events(step)
            )
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serve():
    """`.script` holds texts, `(tool, arguments)` calls and HTTP statuses. Its last step repeats."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.requests = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
