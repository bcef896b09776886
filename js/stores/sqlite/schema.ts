import { namedStatements, unknownFormat } from "../common.js";
import text from "./statements.sql";

const FORMAT = 3;

export type Value = string | number | Uint8Array | null;

/** What the store needs of a driver. */
export interface Connection {
  /** Runs one statement, and gives its rows as lists. */
  query<Row extends unknown[]>(sql: string, values: Value[]): Row[];
  script(sql: string): void;
  transaction<T>(work: () => T, writes: boolean): T;
}

export const statement = namedStatements(text);

/** Gives nothing if the store is new. It throws for a format that this version cannot read. */
export function storedFormat(connection: Connection): number | undefined {
  if (connection.query(statement("hasSchema"), []).length === 0) return undefined;
  const [format] = connection.query<[number]>(statement("format"), [])[0] ?? [];
  if (format !== 2 && format !== FORMAT) throw unknownFormat(format, FORMAT);
  return format;
}

export function upgrade(connection: Connection): void {
  if (storedFormat(connection) === FORMAT) return;
  connection.transaction(() => {
    // Another process may have done it while this one waited for the lock.
    const format = storedFormat(connection);
    if (format !== FORMAT) connection.script(statement(format ? "upgradeFrom2" : "create"));
  }, true);
}
