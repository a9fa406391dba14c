"""A stand-in for LangSmith on loopback, for the real client."""

import json
import uuid
from email import message_from_bytes
from urllib.parse import parse_qsl, urlsplit

from evals.loopback import Loopback

NOW = "2026-01-01T00:00:00+00:00"


def parts(kind, data):
    message = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + data)
    return {
        part.get_param("name", header="content-disposition"): json.loads(part.get_payload(decode=True))
        for part in message.get_payload()
    }


class LangSmithServer(Loopback):
    def __init__(self):
        super().__init__()
        self.calls, self.datasets, self.examples, self.projects, self.runs, self.feedback = [], {}, {}, {}, {}, []

    def respond(self, request, data):
        url, kind = urlsplit(request.path), request.headers["content-type"] or ""
        body = parts(kind, data) if "multipart" in kind else json.loads(data or "null")
        self.calls.append((request.command, url.path))
        return 200, {}, json.dumps(self._answer(request.command, url.path, dict(parse_qsl(url.query)), body)).encode()

    def _answer(self, method, path, query, body):
        match method, path.strip("/").split("/"):
            case "GET", ["info"]:
                batches = {
                    "size_limit": 100,
                    "scale_up_nthreads_limit": 1,
                    "scale_up_qsize_trigger": 1000,
                    "scale_down_nempty_trigger": 1,
                }
                return {
                    "version": "0.18.0",
                    "instance_flags": {"dataset_examples_multipart_enabled": True},
                    "batch_ingest_config": batches | {"use_multipart_endpoint": True},
                }
            case "GET", ["datasets"]:
                return [each for each in self.datasets.values() if each["name"] == query["name"]]
            case "POST", ["datasets"]:
                return self.datasets.setdefault(made := str(uuid.uuid4()), {**body, "id": made, "created_at": NOW})
            case "GET", ["examples"]:
                return [each for each in self.examples.values() if each["dataset_id"] == query["dataset"]][
                    int(query.get("offset", 0)) :
                ]
            case _, [*_, "datasets", dataset, "examples"]:
                inputs = {
                    name.removesuffix(".inputs"): value for name, value in body.items() if name.endswith(".inputs")
                }
                self.examples |= {
                    key: {"id": key, "dataset_id": dataset, "inputs": value, "created_at": NOW, "modified_at": NOW}
                    for key, value in inputs.items()
                }
                return {"count": len(inputs), "example_ids": list(inputs), "as_of": NOW}
            case "POST", ["sessions"]:
                return self.projects.setdefault(body["id"], {**body, "start_time": NOW, "tenant_id": body["id"]})
            case _, ["sessions", project]:
                return self.projects[project]
            case "POST", ["runs", "multipart"]:
                for name, value in body.items():
                    verb, key, *field = name.split(".")
                    if verb == "feedback":
                        self.feedback.append(value)
                    else:
                        self.runs.setdefault(key, {}).update({field[0]: value} if field else value)
            case "POST", ["feedback"]:
                self.feedback.append(body)
        return {}
