"""A stand-in for GitHub Enterprise on loopback: its REST API, and real bare repositories over git's HTTP."""

import base64
import json
import os
import subprocess
from urllib.parse import parse_qsl, urlencode, urlsplit

from evals.loopback import Loopback
from support.openapi import Operation, description
from support.projects import git


class GitHubServer(Loopback):
    token = "ghp_test0123456789abcdef"

    def __init__(self, folder):
        description()
        super().__init__()
        self.folder, self.bare = folder, folder / "acme/calc.git"
        self.pulls, self.issues, self.requests, self.violations = [], {}, [], []
        self.faults = {"GET": [], "POST": []}
        """Each is a status, a body and headers, or a function that may return such."""
        self.api_url, self.url = f"{self.origin}/api/v3", f"{self.origin}/acme/calc.git"

    def respond(self, request, data):
        url = urlsplit(request.path)
        try:
            return (self._api if url.path.startswith("/api/") else self._git)(request, url, data)
        except Exception as error:
            self.violations.append(error)
            raise

    def host(self, project):
        git(project, "branch", "-M", "main")
        git(project, "clone", "-q", "--bare", ".", str(self.bare))
        git(self.bare, "config", "http.receivepack", "true")
        return self.url

    def branches(self):
        return git(self.bare, "for-each-ref", "--format=%(refname:short)", "refs/heads").decode().split()

    def add_pull(self, head, base="main", sha="", state="open", **fields):
        number = len(self.pulls) + 1
        address = f"{self.origin}/acme/calc/pull/{number}"
        places = {"head": {"ref": head, "sha": sha}, "base": {"ref": base}}
        self.pulls.append({"number": number, "html_url": address, "state": state, **places, **fields})
        return self.pulls[-1]

    def _api(self, request, url, data):
        path, query, method = url.path.removeprefix("/api/v3"), dict(parse_qsl(url.query)), request.command
        operation, body = Operation(method, path), json.loads(data or "null")
        operation.check_request(query, body)
        assert request.headers["accept"] == "application/vnd.github+json"
        assert request.headers["user-agent"] and request.headers["x-github-api-version"]
        self.requests.append((method, path, query, body))
        fault = self.faults[method].pop(0) if self.faults[method] else None
        if request.headers["authorization"] != f"Bearer {self.token}":
            fault = 401, {"message": "Bad credentials"}, {}
        status, given, headers = (fault(body) if callable(fault) else fault) or self._answer(method, path, query, body)
        return status, headers, json.dumps(operation.reply(status, given)).encode()

    def _answer(self, method, path, query, body):
        if not path.startswith("/repos/acme/calc/"):
            return 404, {"message": "Not Found"}, {}
        if "/issues/" in path:
            issue = self.issues.get(int(path.rpartition("/")[2]))
            return (200, issue, {}) if issue else (404, {"message": "Not Found"}, {})
        return self.create(body) if method == "POST" else self._page(path, query)

    def _page(self, path, query):
        """One to a page, so that every list is paged."""
        found = [each for each in self.pulls if f"acme:{each['head']['ref']}" == query["head"]]
        found, page = [each for each in found if query["state"] in ("all", each["state"])], int(query.get("page", 1))
        link = f'<{self.api_url}{path}?{urlencode({**query, "page": page + 1})}>; rel="next"'
        return 200, found[page - 1 : page], {"link": link} if found[page:] else {}

    def create(self, body):
        def invalid(**error):
            return 422, {"message": "Validation Failed", "errors": [{"resource": "PullRequest", **error}]}, {}

        for field in (field for field in ("head", "base") if body[field] not in self.branches()):
            return invalid(field=field, code="invalid")
        if any((each["state"], each["head"]["ref"]) == ("open", body["head"]) for each in self.pulls):
            return invalid(code="custom", message=f"A pull request already exists for acme:{body['head']}.")
        return 201, self.add_pull(sha=git(self.bare, "rev-parse", body["head"]).decode().strip(), **body), {}

    def _git(self, request, url, data):
        login = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        if request.headers["authorization"] != f"Basic {login}":
            return 401, {"www-authenticate": 'Basic realm="git"'}, b""
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers["git-protocol"] or "",
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": request.command,
            "CONTENT_TYPE": request.headers["content-type"] or "",
            "HTTP_CONTENT_ENCODING": request.headers["content-encoding"] or "",
        }
        output = subprocess.run(["git", "http-backend"], input=data, env=env, capture_output=True).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(row.split(": ", 1) for row in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, body

    def __exit__(self, *_):
        super().__exit__()
        assert self.violations == []
