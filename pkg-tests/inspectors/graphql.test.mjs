import assert from "node:assert/strict";
import { test } from "node:test";
import { rejection, setUp } from "../support/gate.mjs";
import { cases, inspector } from "../support/inspect.mjs";
import { recordingServer } from "../support/server.mjs";

const { check, classify } = await inspector({ inspect: "graphql" }, "query");
const [query, mutation] = ["{ notes { id } }", "mutation { deleteNote(id: 1) }"];

test("the labelled cases", () => {
  for (const { query, operationName, lane } of cases("graphql")) check(lane, [query], { operationName });
});

test("a document is a read only if all of it is queries", () => {
  check("read", ["query Q($id: [ID!] = [1]) @cached { a(id: $id) { ... on B { subscription } } }"], {
    variables: { id: 1 },
  });
  check("confirm", [`query A ${query} ${mutation}`], { operationName: "A" });
  check("confirm", [
    "subscription { notes }",
    "type A { id: ID }",
    "fragment F on A { id }",
    "{ notes",
    "{ a } }",
    "{ }",
    "",
    undefined,
    `${query} #\u2028${mutation}`,
  ]);
  check(
    "confirm",
    ["{", "{ a ", "[", '"', "{ a(b: ["].map((opening) => opening.repeat(100_000)),
  );
  check("confirm", [query], { extensions: { persistedQuery: { sha256Hash: "abc" } } });
  assert.equal(classify(mutation).reason, "the GraphQL document holds a mutation");
});

test("the HTTP inspector reads GraphQL at marked endpoints", async () => {
  const url = "https://api.example.test/graphql";
  const { check } = await inspector({ inspect: "http", graphql: [url] }, "body");
  const post = { method: "POST", url, headers: { "Content-Type": "application/json; charset=UTF-8" } };
  const json = (...bodies) => bodies.flatMap((body) => [body, JSON.stringify(body)]);
  const persisted = { extensions: { persistedQuery: { version: 1, sha256Hash: "abc" } } };
  check("read", json({ query, variables: {}, operationName: null }, [{ query }, { query }]), post);
  check(
    "confirm",
    json(
      { query: mutation },
      [{ query }, { query: mutation }],
      [],
      persisted,
      { query, ...persisted },
      { query, documentId: "a" },
    ),
    post,
  );
  check("confirm", [`{"query":"${mutation}","query":"${query}"}`, "nonsense", undefined], post);
  for (const change of [
    { method: "PUT" },
    { url: `${url}2` },
    { url: `${url}?query=${mutation}` },
    { headers: { "content-type": "application/x-www-form-urlencoded" } },
  ]) {
    check("confirm", json({ query }), { ...post, ...change });
  }
  check("read", [query], { ...post, headers: [["content-type", "application/graphql"]] });
  check("confirm", [mutation], { ...post, headers: [["content-type", "application/graphql"]] });
});

test("a mutation or persisted query sent by GET needs confirmation, on any endpoint", async () => {
  const { check } = await inspector({ inspect: "http", graphql: ["https://marked.test/graphql"] }, "url");
  const at = (...searches) =>
    ["marked", "other"].flatMap((host) => searches.map((search) => `https://${host}.test/graphql?${search}`));
  check("read", [...at(`query=${query}`, "query={mutation}", ""), "https://other.test/search?query=gene+mutation"], {
    method: "GET",
  });
  check(
    "confirm",
    at(
      `query=${mutation}`,
      `query=${query}&query=${mutation}`,
      `query={a}%23;variables=%0A${mutation}`,
      'extensions={"persistedQuery":{}}',
    ),
    { method: "GET" },
  );
  check("confirm", ["https://marked.test/graphql?documentId=a", "https://marked.test/graphql?operationName=A"], {
    method: "GET",
  });
});

test("gate.fetch sends a query and holds a mutation", async (t) => {
  const { url, received } = await recordingServer(t);
  const { gate } = await setUp({ policy: { tools: { fetch: { inspect: "http", graphql: [`${url}/graphql`] } } } });
  const send = (query) =>
    gate.fetch(`${url}/graphql`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ query }),
    });
  assert.equal((await send(query)).status, 200);
  assert.equal((await rejection(send(mutation))).code, "pending");
  assert.equal(received.length, 1);
});
