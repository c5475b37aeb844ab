"""A loopback server that answers the real Kaggle client as the real service is reported to."""

import io
import json
import threading
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

KEY = "made-up-key-for-the-stand-in"
NO_MORE_TODAY = "Submission not allowed: your team has used its daily allowance"


class Refusal(Exception):
    """An HTTP error. Kaggle nests its reason where the client does not look."""

    def __init__(self, status, reason="made-up reason", nested=True):
        error = {"code": status, "message": reason}
        self.status, self.body = status, {"error": error} if nested else error


class StandIn(ThreadingHTTPServer):
    """Each API method is a method here, under Kaggle's name. `script` makes the next calls of one go otherwise."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls, self.scripts, self.blobs = [], defaultdict(list), {}
        self.datasets, self.processing = {}, {}  # by owner/slug: the files served, and those still to be
        self.kernels, self.submissions = defaultdict(list), []
        self.deleted = set()  # datasets, whose names stay taken
        self.daily_limit = 5
        self.has_results = True  # until it has, every submission scores 0.0
        self.score = lambda ref, content: f"0.6{ref}"
        self.competitions = {}  # by slug: its files
        self.lag = 0  # status checks during which the old version is still served, and called ready
        self.run = lambda request: {"files": {"submission.csv": b"id,won\n1,0.25\n2,0.75\n"}}
        self.closing = threading.Event()

    def environment(self, home):
        """LOCALHOST means port 80, and the proxy variables lead that here."""
        settings = {"KAGGLE_API_ENVIRONMENT": "LOCALHOST", "http_proxy": self.url, "https_proxy": self.url}
        folders = dict.fromkeys(("HOME", "KAGGLE_CONFIG_DIR", "TMPDIR"), str(home))
        return settings | folders | {"KAGGLE_USERNAME": "tester", "KAGGLE_KEY": KEY}

    def script(self, method, *answers):
        """Each answer is a reply, an HTTP status, a Refusal, "hang", or None for the usual."""
        self.scripts[method] += answers

    def requests(self, method):
        return [body for name, body in self.calls if name == method]

    def answer(self, method, body):
        self.calls.append((method, body))
        scripted = self.scripts[method].pop(0) if self.scripts[method] else None
        if scripted == "hang":
            self.closing.wait(30)
            scripted = 500
        if isinstance(scripted, int | Refusal):
            raise Refusal(scripted) if isinstance(scripted, int) else scripted
        return getattr(self, method)(body) if scripted is None else scripted

    def serve(self, name, content):
        self.blobs[path := f"/blob/{len(self.blobs)}/{name}"] = content
        return self.url + path

    def StartBlobUpload(self, body):
        url = self.serve(body.get("name") or body["fileName"], None)
        return {"token": urlsplit(url).path, "createUrl": url}

    StartSubmissionUpload = StartBlobUpload

    def _dataset(self, body):
        name = f"{body['ownerSlug']}/{body['datasetSlug']}"
        if name not in self.datasets:
            raise Refusal(403)
        return self.datasets[name]

    def _receive(self, name, files):
        self.processing[name] = [self.lag, {file["token"].split("/")[-1]: self.blobs[file["token"]] for file in files}]
        return {"status": "ok", "url": "made-up"}

    def CreateDataset(self, body):
        return self._receive(f"{body['ownerSlug']}/{body['slug']}", body["files"])

    def CreateDatasetVersion(self, body):
        return self._receive(f"{body['ownerSlug']}/{body['datasetSlug']}", body["body"]["files"])

    def GetDatasetStatus(self, body):
        if (name := f"{body['ownerSlug']}/{body['datasetSlug']}") in self.deleted:
            return {"status": "DELETED"}
        if name in self.processing:
            self.processing[name][0] -= 1
            if self.processing[name][0] < 0:
                self.datasets[name] = self.processing.pop(name)[1]
        self._dataset(body)
        return {"status": "READY"}

    def GetDatasetMetadata(self, body):
        self._dataset(body)
        return {"info": {"licenses": [{"name": "other"}]}}

    def DownloadDataset(self, body):
        if body["fileName"] not in (files := self._dataset(body)):
            raise Refusal(404)
        return self.serve(body["fileName"], files[body["fileName"]])

    def DownloadDataFiles(self, body):
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in self.competitions[body["competitionName"]].items():
                archive.writestr(name, content)
        return self.serve("files.zip", packed.getvalue())

    def SaveKernel(self, body):
        versions = self.kernels[body["slug"]]
        if versions and versions[0]["type"] != body["kernelType"]:
            return {"error": "You cannot change the editor type of a kernel"}
        sent = {"text": body["text"], "type": body["kernelType"]}
        versions.append(sent | {"statuses": ["QUEUED", "COMPLETE"], "log": "", "files": {}} | self.run(body))
        return {"versionNumber": len(versions), "url": "made-up"}

    def _version(self, body):
        if not (versions := self.kernels[f"{body['userName']}/{body['kernelSlug']}"]):
            raise Refusal(403)
        return versions[int(body.get("versionLabel", "v0")[1:]) - 1]

    def GetKernel(self, body):
        version = self._version(body)
        source = {"source": version["text"], "language": "python", "kernelType": version["type"]}
        return {"blob": source | {"slug": body["kernelSlug"]}, "metadata": {"ref": body["kernelSlug"]}}

    def GetKernelSessionStatus(self, body):
        statuses = self._version(body)["statuses"]
        return {"status": statuses.pop(0) if len(statuses) > 1 else statuses[0]}

    def ListKernelSessionOutput(self, body):
        version = self._version(body)
        files = [{"fileName": name, "url": self.serve(name, content)} for name, content in version["files"].items()]
        return {"files": files, "log": json.dumps([{"stream_name": "stderr", "time": 1, "data": version["log"]}])}

    def GetSubmissionLimits(self, body):
        """All are zero until the first submission has made a team."""
        made = len(self.submissions)
        return {"numToday": made, "numTotal": made, "numAllowedNow": self.daily_limit - made} if made else {}

    def CreateSubmission(self, body):
        if len(self.submissions) >= self.daily_limit:
            raise Refusal(400, NO_MORE_TODAY)
        ref, content = len(self.submissions) + 1, self.blobs.get(body.get("blobFileTokens"))
        score = self.score(ref, content)
        self.submissions.append({"ref": ref, "status": "COMPLETE", "publicScore": score, "content": content})
        return {"message": "received", "ref": ref}

    CreateCodeSubmission = CreateSubmission

    def GetSubmission(self, body):
        facts = self.submissions[int(body["ref"]) - 1] | ({} if self.has_results else {"publicScore": "0.00000"})
        return {key: value for key, value in facts.items() if key != "content"} | {"date": "2027-01-01T00:00:00Z"}

    def ListSubmissions(self, body):
        return {"submissions": [self.GetSubmission(submission) for submission in reversed(self.submissions)]}

    def DownloadSubmission(self, body):
        return self.serve("submission.csv", self.submissions[int(body["submissionId"]) - 1]["content"])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        try:
            answer = self.server.answer(self.path.split("/")[-1], json.loads(self._body() or "{}"))
        except Refusal as refusal:
            return self._send(refusal.status, json.dumps(refusal.body).encode())
        return (
            self._send(302, b"", Location=answer)
            if isinstance(answer, str)
            else self._send(200, json.dumps(answer).encode())
        )

    def do_PUT(self):
        self.server.blobs[urlsplit(self.path).path] = self._body()
        self._send(200, b"{}")

    def do_GET(self):
        self._send(200, self.server.blobs[urlsplit(self.path).path], "application/octet-stream")

    def _body(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def _send(self, status, content, kind="application/json", **headers):
        try:
            self.send_response(status)
            for name, value in {"Content-Type": kind, "Content-Length": len(content), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            pass  # the client was stopped for hanging

    def log_message(self, *_):
        pass
