"""Python and Node on one file."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import POLICY, SECRET, approve, never

from confirmgate import Decision, Gate, SqliteStore

PROJECT = os.environ.get("CONFIRMGATE_NODE_PROJECT", Path(__file__).parents[2])
BIN = (
    subprocess.check_output(["node", "-p", "require.resolve('confirmgate/package.json')"], cwd=PROJECT, text=True)
    .strip()
    .replace("package.json", "dist/bin.cjs")
)
ENV = {**os.environ, "CONFIRMGATE_SECRET": SECRET}
COUNT = 300

NODE_RACER = """
import { readFileSync } from "node:fs";
import { createGate } from "confirmgate";
import { sqliteStore } from "confirmgate/sqlite";
const [path, policy] = process.argv.slice(1);
const secret = process.env.CONFIRMGATE_SECRET;
const gate = await createGate({ policy: JSON.parse(policy), store: sqliteStore(path), secret });
console.log("ready");
for (const [n, token] of JSON.parse(readFileSync(0)))
  await gate.run({ tool: "pay", args: { n, big: "é".repeat(n * 3) } }, () => console.log(n), { token });
await gate.close();
"""
PYTHON_RACER = """
import json, os, sys
from confirmgate import Gate, SqliteStore
gate = Gate(json.loads(sys.argv[2]), SqliteStore(sys.argv[1]), secret=os.environ["CONFIRMGATE_SECRET"])
print("ready", flush=True)
for n, token in json.load(sys.stdin):
    gate.run("pay", {"n": n, "big": "é" * (n * 3)}, lambda _: print(n), token=token)
"""


def command(*args):
    return subprocess.check_output(["node", BIN, *map(str, args)], env=ENV, text=True)


def test_a_request_is_approved_in_the_node_inbox_and_runs_once_in_python(tmp_path):
    path, args, call = tmp_path / "gate.db", {"to": "ané", "amount": 12.0}, {"scope": "chat", "call_id": "1"}
    gate = Gate(POLICY, SqliteStore(path), secret=SECRET)
    with subprocess.Popen(
        ["node", BIN, "serve", "--port", "0", "--store", path], env=ENV, stdout=subprocess.PIPE, text=True
    ) as inbox:
        try:
            origin, code = next(
                found for line in inbox.stdout if (found := re.search(r"(http\S+)/#code=(\S+)", line))
            ).groups()

            def api(name, body=None, token=""):
                headers = {"origin": origin, "content-type": "application/json", "authorization": f"Bearer {token}"}
                request = urllib.request.Request(f"{origin}/api/{name}", body and json.dumps(body).encode(), headers)
                return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))

            def decide_in_inbox(_):
                token = api("login", {"code": code})["token"]
                [shown] = api("queue", token=token)["requests"]
                assert shown["headline"] == "to: ané · amount: 12"
                api("approve", {"id": shown["id"], "digest": shown["digest"]}, token)

            assert gate.run("pay", args, dict, ask=decide_in_inbox, **call).value == args
        finally:
            inbox.terminate()
    assert gate.run("pay", args, never, **call).code == "already_used"
    assert "5 entries" in command("audit", "verify", "--store", path)


def test_node_and_python_processes_racing_start_each_approval_once(tmp_path):
    path, policy = tmp_path / "gate.db", {**POLICY, "approvalSeconds": 3600}
    racers = [
        subprocess.Popen(
            [*start, path, json.dumps(policy)],
            cwd=PROJECT,
            env=ENV,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for start in [["node", "--input-type=module", "-e", NODE_RACER], [sys.executable, "-c", PYTHON_RACER]] * 2
    ]
    gate = Gate(policy, SqliteStore(path), secret=SECRET)
    tokens = [(n, approve(gate, gate.hold("pay", {"n": n, "big": "é" * (n * 3)}).request)) for n in range(COUNT)]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 4
    with ThreadPoolExecutor(4) as pool:
        printed = list(pool.map(lambda racer: racer.communicate(json.dumps(tokens))[0], racers))
    assert [racer.returncode for racer in racers] == [0] * 4
    assert sorted(map(int, "".join(printed).split())) == list(range(COUNT))
    assert gate.verify_audit().entries == COUNT * 7


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_python_process_leaves_an_unknown_outcome_that_node_lists(tmp_path):
    path = tmp_path / "gate.db"
    killed = PYTHON_RACER.split("print(")[0] + "gate.run('tip', {}, lambda _: os.kill(os.getpid(), 9))"
    assert subprocess.run([sys.executable, "-c", killed, path, json.dumps(POLICY)], env=ENV).returncode == -9
    assert [request["tool"] for request in json.loads(command("unknown", "--json", "--store", path))] == ["tip"]


def test_two_keys_sign_in_python_and_by_the_command(tmp_path):
    path, policy = tmp_path / "gate.db", {"tools": {"pay": {"quorum": 2}}, "approvers": {}}
    for name in ["lee", "kim"]:
        made = command("keys", "new", name, "--out", tmp_path / name)
        policy["approvers"][name] = re.search(r"ed25519:[\w+/=-]+", made)[0]
    lee, kim = tmp_path / "lee", tmp_path / "kim"
    signer = "process.stdout.write(crypto.sign(null, fs.readFileSync(0), fs.readFileSync(process.argv[1], 'utf8')))"
    gate = Gate(policy, SqliteStore(path), secret=SECRET)
    request = gate.hold("pay", scope="chat").request

    def sign(message):
        return subprocess.check_output(
            ["node", "-e", f"(({{ crypto }}) => {signer})({{ crypto: require('crypto') }})", lee], input=message
        )

    assert gate.approve(request.id, by="lee", digest=request.digest, sign=sign).remaining == 1
    command("approve", request.id, "--by", "kim", "--key", kim, "--digest", request.digest, "--store", path)
    assert gate.run("pay", {}, len, scope="chat").status == "done"

    async def ask(request):
        """Answers only once the gate has seen the other approver's vote."""
        command("approve", request.id, "--by", "kim", "--key", kim, "--digest", request.digest, "--store", path)
        await asyncio.sleep(0.3)
        return Decision(True, "lee", sign=sign)

    waiting = gate.run_async("pay", {"n": 2}, len, scope="chat", ask=ask)
    assert asyncio.run(asyncio.wait_for(waiting, 60)).status == "done"
