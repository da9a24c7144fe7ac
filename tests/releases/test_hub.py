"""The real Hugging Face client, against a small local stand-in for the Hub."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from zhudag import Corrector
from zhudag.errors import ZhudagError

COMMIT = "1" * 40


def routes(files):
    digests = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}
    tree = [{"type": "file", "path": name, "size": len(files[name]), "oid": digests[name]} for name in files]
    about = json.dumps({"id": "bdrc/zhudag", "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]})
    return {
        "/api/models/bdrc/zhudag/revision/main": about.encode(),
        "/api/models/bdrc/zhudag/revision/v2": about.encode(),
        f"/api/models/bdrc/zhudag/tree/{COMMIT}": json.dumps(tree).encode(),
        **{f"/bdrc/zhudag/resolve/{COMMIT}/{name}": content for name, content in files.items()},
    }


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(path := self.path.partition("?")[0])
        body = self.server.routes.get(path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *message):
        pass


@pytest.fixture
def hub(make_release, shipped, tmp_path, monkeypatch):
    files = {file.name: file.read_bytes() for file in make_release("2", tmp_path / "published").iterdir()}
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.routes, server.asked = routes(files | {"optimizer.pt": b"large"}), []
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_only_the_release_is_downloaded_and_it_then_works_offline(hub, monkeypatch):
    assert Corrector("bdrc/zhudag").version == "2"
    assert not [path for path in hub.asked if "optimizer" in path]
    hub.asked.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert (Corrector("bdrc/zhudag").version, hub.asked) == ("2", [])


def test_an_unknown_id_is_a_clear_error(hub):
    with pytest.raises(ZhudagError, match=r"'bdrc/zhudga' is not a folder here, and Hugging Face did not give it.*404"):
        Corrector("bdrc/zhudga")


def test_a_promoted_download_outlasts_the_cache(hub, zhudag, models, tmp_path):
    (tmp_path / "bdrc").mkdir()
    assert zhudag("models", "promote", "hf://bdrc/zhudag@v2").status == 0
    assert "/api/models/bdrc/zhudag/revision/v2" in hub.asked
    (tmp_path / "cache").rename(tmp_path / "gone")
    assert Corrector().version == "2"
