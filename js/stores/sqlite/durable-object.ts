import type { Store } from "../store.js";
import { type Connection, upgrade } from "./schema.js";
import { storeOn, Tables } from "./tables.js";

/** What the store uses of `ctx.storage`. */
export interface DurableStorage {
  sql: { exec(sql: string, ...values: unknown[]): { raw(): Iterable<unknown[]> } };
  transactionSync<T>(work: () => T): T;
  sync(): Promise<void>;
}

const asView = (value: unknown) => (value instanceof ArrayBuffer ? new Uint8Array(value) : value);

/**
 * Keeps requests and the audit in the SQLite storage of a Durable Object, beside any tables of your own.
 * @example
 * const gate = await createGate({ policy, store: durableObjectStore(this.ctx.storage), secret });
 */
export function durableObjectStore(storage: DurableStorage): Store {
  const connection: Connection = {
    query: (sql, values) => Array.from(storage.sql.exec(sql, ...values).raw(), (row) => row.map(asView) as never),
    script: (sql) => storage.sql.exec(sql),
    transaction: (work) => storage.transactionSync(work),
  };
  upgrade(connection);
  const tables = new Tables(connection);
  const store = storeOn(
    (work) => work(tables),
    () => {},
  );
  return {
    ...store,
    async commit(commit) {
      const stored = store.commit(commit);
      // The runtime holds back requests until a write is durable, but not every effect is a request.
      await storage.sync();
      return stored;
    },
  };
}
