import json
import signal
import ssl
import subprocess
import sys
from base64 import b64encode
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import pytest

from zhudag.errors import ZhudagError
from zhudag.review.auth import read_users

JSON = {"Content-Type": "application/json"}
TERM = json.dumps({"term": "ཀརྨ", "protected": True}).encode()


def fetch(url, body=None, headers=(), context=None):
    try:
        response = build_opener(ProxyHandler({}), HTTPSHandler(context=context)).open(Request(url, body, dict(headers)))
    except HTTPError as refusal:
        response = refusal
    with response:
        return response.status, response.read().decode(), response.headers


def signed(credentials):
    return {"Authorization": "Basic " + b64encode(credentials.encode()).decode()}


def test_other_sites_can_neither_post_nor_read_nor_frame(desk, serve):
    url = serve(desk.store)
    for headers in (
        {"Content-Type": "text/plain"},
        JSON | {"Origin": "https://elsewhere.invalid"},
        JSON | {"Origin": "null"},
        JSON | {"Sec-Fetch-Site": "same-site"},
        JSON | {"Host": "elsewhere.invalid", "Sec-Fetch-Site": "same-origin"},
        JSON | {"X-Forwarded-For": "192.0.2.1"},
    ):
        assert fetch(url + "api/protect", TERM, headers)[0] == 403
    assert fetch(url + "api/volumes", headers={"Host": "elsewhere.invalid"})[0] == 403
    assert fetch(url + "api/undo")[0] in (404, 405)
    assert desk.rows("terms") == {"terms": []}
    assert "frame-ancestors 'none'" in fetch(url)[2]["Content-Security-Policy"]
    assert fetch(url + "api/protect", TERM, JSON | {"Origin": url[:-1]})[0] == 200


def test_with_users_everything_needs_a_password(desk, serve):
    url = serve(desk.store, {"Pema": "a long: password"})
    for headers in ({}, signed("Pema:"), signed("Tashi:"), signed(":"), {"Authorization": "Basic \xff"}):
        assert [fetch(url + path, headers=headers)[0] for path in ("", "api/volumes")] == [401, 401]
    assert fetch(url + "api/protect", TERM, JSON | signed("Pema:a long: password"))[0] == 200
    assert desk.rows("actions")["actions"][0].reviewer == "Pema"


def test_bad_requests_get_a_reason(desk, serve):
    url = serve(desk.store) + "api/"
    for path, body, headers, status in [
        ("protect", b"{", JSON, 400),
        ("protect", b"[" * 10_000, JSON, 400),
        ("protect", b'{"term": "\\ud800", "protected": true}', JSON, 400),
        ("protect", b"", JSON | {"Content-Length": str(10**9)}, 413),
        ("pages?offset=-1", None, {}, 400),
        ("pages?volume=%00", None, {}, 404),
        ("pattern?original=x&after=%00", None, {}, 400),
    ]:
        answer = fetch(url + path, body, headers)
        assert (answer[0], list(json.loads(answer[1]))) == (status, ["error"])


def test_the_users_file_is_read_as_people_save_it(tmp_path):
    path = tmp_path / "users"
    path.write_bytes("\ufeff# editors\r\n\r\nཔདྨ : a long: password \r\n".encode())
    assert read_users(path) == {"པདྨ": "a long: password"}
    for content in ("", "Pema:short", "Pema has a secret", "a:secret secret\na:secret secret"):
        path.write_text(content)
        with pytest.raises(ZhudagError, match="NAME:PASSWORD") as failure:
            read_users(path)
        assert "secret" not in str(failure.value)


def test_the_command_refuses_an_open_address_and_a_store_that_is_not_there(desk, zhudag):
    refused = zhudag("review", "--store", desk.store.location, "--host", "0.0.0.0")
    assert (refused.status, "--users" in refused.err) == (1, True)
    assert "There is no store" in zhudag("review").err


def test_the_command_serves_https_until_it_is_interrupted(desk, tmp_path):
    key, certificate, both, users = (tmp_path / name for name in ("key", "certificate", "both", "users"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=review -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    both.write_text(key.read_text() + certificate.read_text())
    users.write_text("Pema:a long password")
    options = ["--store", desk.store.location, "--port", "0", "--users", users, "--certificate", both]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "zhudag", "review", *options], **pipes) as server:
        try:
            url, trust = server.stdout.readline().strip(), ssl.create_default_context(cafile=certificate)
            assert fetch(url + "api/reviewer", None, signed("Pema:a long password"), trust)[1].startswith(
                '{"name":"Pema"'
            )
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()
