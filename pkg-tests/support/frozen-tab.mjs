// Runs in a page: makes or opens a frozen IndexedDB store.

import { createGate } from "confirmgate";
import { indexedDbStore } from "confirmgate/indexeddb";
import { answersOf, contentsOf, NOW, policyWith, populate, secret } from "./frozen.mjs";

const done = (request) =>
  new Promise((resolve, onerror) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror }));
const open = (approvers) =>
  createGate({ policy: policyWith(approvers), store: indexedDbStore(), secret, clock: () => NOW });
const encode = (value) =>
  JSON.stringify(value, (_, part) => (part instanceof Uint8Array ? { bytes: part.toBase64() } : part));
const decode = (text) => JSON.parse(text, (_, part) => (part?.bytes ? Uint8Array.fromBase64(part.bytes) : part));

globalThis.freeze = async (approvers) => {
  const made = await populate(
    await open(approvers),
    async (message) => new Uint8Array(await globalThis.sign([...message])),
  );
  const db = await done(indexedDB.open("confirmgate"));
  const stores = [...db.objectStoreNames].map(async (name) => {
    const store = db.transaction(name).objectStore(name);
    const indexes = [...store.indexNames].map((index) => [index, store.index(index).keyPath]);
    const [keys, values] = await Promise.all([done(store.getAllKeys()), done(store.getAll())]);
    return { name, indexes, records: keys.map((key, n) => encode([values[n], key])) };
  });
  return { ...made, dump: { version: db.version, stores: await Promise.all(stores) } };
};

globalThis.thaw = async ({ approvers, tokens, dump }) => {
  const opening = indexedDB.open("confirmgate", dump.version);
  opening.onupgradeneeded = () => {
    for (const { name, indexes, records } of dump.stores) {
      const store = opening.result.createObjectStore(name);
      for (const index of indexes) store.createIndex(...index);
      for (const record of records) store.add(...decode(record));
    }
  };
  (await done(opening)).close();
  const gate = await open(approvers);
  return [await contentsOf(gate), await answersOf(gate, tokens)];
};
