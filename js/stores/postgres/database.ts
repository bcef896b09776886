// Running the named statements on a pool, once the schema is in place.

import { namedStatements, unknownFormat } from "../common.js";
import { inTime, surviveErrors } from "../remote.js";
import schemaText from "./schema.sql";
import statementsText from "./statements.sql";

const FORMAT = 2;
const UNDEFINED_OBJECTS = ["42P01", "42883"];
/** PostgreSQL has rolled these back, so they are as clear as a version that did not match. */
const CONFLICTS = ["23505", "40001", "40P01"];
const MOST_TRIES = 100;

const schema = namedStatements(schemaText);
const statement = namedStatements(statementsText);

interface Client {
  query(config: { text: string; values: unknown[] }): Promise<{ rows: unknown[] }>;
  on(event: "error", listener: () => void): unknown;
  release(isBroken: boolean): void;
}

/** What the store uses of a `pg.Pool`. */
export interface PostgresPool {
  connect(): Promise<Client>;
  on(event: "error", listener: () => void): unknown;
}

const codeOf = (error: unknown) => String((error as { code?: unknown }).code);
export const isConflict = (error: unknown): boolean => CONFLICTS.includes(codeOf(error));

/** No statement is named, since a pooler may give the next one to another connection. */
async function send<Result extends unknown[]>(client: Client, text: string, values: unknown[] = []): Promise<Result[]> {
  const config = { text, values, rowMode: "array" };
  return (await client.query(config)).rows as Result[];
}

async function storedFormat(client: Client): Promise<number | undefined> {
  const [[exists] = []] = await inTime(send<[boolean]>(client, schema("hasSchema")));
  const format = exists ? (await inTime(send<[number]>(client, schema("format"))))[0]?.[0] : undefined;
  if (exists && format !== 1 && format !== FORMAT) throw unknownFormat(format, FORMAT);
  return format;
}

async function setUp(client: Client): Promise<void> {
  if ((await storedFormat(client)) === FORMAT) return;
  await send(client, schema("lock"));
  // Another process may have done it while this one waited for the lock.
  const format = await storedFormat(client);
  if (format !== FORMAT) await send(client, `${schema(format ? "upgradeFrom1" : "create")}; ${schema("complete")}`);
  await send(client, "COMMIT");
}

export class Database {
  private ready: Promise<void> | undefined;

  constructor(private readonly pool: PostgresPool) {}

  private async withClient<Result>(
    work: (client: Client) => Promise<Result>,
    isInTransaction = false,
  ): Promise<Result> {
    const connecting = this.pool.connect();
    const client = await inTime(connecting).catch((error) => {
      connecting.then(
        (late) => late.release(false),
        () => {},
      );
      throw error;
    });
    surviveErrors(client);
    let isBroken = false;
    try {
      return await work(client);
    } catch (error) {
      // The pool's own `query` would also drop the connection after a conflict.
      isBroken = isInTransaction || !isConflict(error);
      throw error;
    } finally {
      client.release(isBroken);
    }
  }

  /** Runs a statement once. */
  async attempt<Result extends unknown[]>(name: string, ...values: unknown[]): Promise<Result[]> {
    // An upgrade of a large store may take longer than a call should wait, so it goes on after the call has failed.
    this.ready ??= this.withClient(setUp, true).catch((error) => {
      this.ready = undefined;
      throw error;
    });
    await inTime(this.ready);
    try {
      return await this.withClient((client) => inTime(send<Result>(client, statement(name), values)));
    } catch (error) {
      // The tables may have been dropped, or upgraded by a newer version.
      if (UNDEFINED_OBJECTS.includes(codeOf(error))) this.ready = undefined;
      throw error;
    }
  }

  /** At the isolation level `serializable`, the server may give up on any statement, even one that only reads. */
  async run<Result extends unknown[]>(name: string, ...values: unknown[]): Promise<Result[]> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.attempt(name, ...values);
      } catch (error) {
        if (!isConflict(error) || tries === MOST_TRIES) throw error;
      }
    }
  }
}
