// Times the IndexedDB store in a page.

import { createGate } from "confirmgate";
import { indexedDbStore } from "confirmgate/indexeddb";
import { openDB } from "idb";
import { policy, timeGrowth, timeStore } from "../store-loops.mjs";

globalThis.measure = async (grows) => {
  const bare = await openDB("bare", 1, { upgrade: (db) => db.createObjectStore("log", { autoIncrement: true }) });
  function write(text) {
    const transaction = bare.transaction("log", "readwrite", { durability: "strict" });
    return Promise.all([transaction.store.add(text), transaction.done]);
  }
  const secret = crypto.getRandomValues(new Uint8Array(32));
  const store = indexedDbStore();
  const gate = await createGate({ policy, store, secret });
  return grows ? timeGrowth(gate, store, write) : timeStore(gate, store, write);
};
