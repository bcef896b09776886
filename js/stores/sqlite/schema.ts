import { checkFormat } from "../common.js";
import text from "./statements.sql";

const FORMAT = 2;

export type Value = string | number | Uint8Array | null;

/** What the store needs of a driver. */
export interface Connection {
  /** Runs one statement, and gives its rows as lists. */
  query<Row extends unknown[]>(sql: string, values: Value[]): Row[];
  script(sql: string): void;
  transaction<T>(work: () => T, writes: boolean): T;
}

const parts = text.split(/^-- (\w+):$/m).map((part) => part.replace(/^--.*/gm, "").trim());
const statements = new Map(parts.flatMap((name, index) => (index % 2 ? [[name, parts[index + 1]]] : [])));

export const statement = (name: string): string => statements.get(name) as string;

/** Nothing, if the store is new. It throws for a format that this version cannot read. */
export function storedFormat(connection: Connection): number | undefined {
  if (connection.query(statement("hasSchema"), []).length === 0) return undefined;
  const [format] = connection.query<[number]>(statement("format"), [])[0] ?? [];
  if (format !== 1) checkFormat(format, FORMAT);
  return format;
}

export function upgrade(connection: Connection): void {
  if (storedFormat(connection) === FORMAT) return;
  connection.transaction(() => {
    // Another process may have done it while this one waited for the lock.
    const format = storedFormat(connection);
    const steps =
      format === 1 ? ["leaveFormat1", "createRows", "fillFromFormat1"] : format ? [] : ["createRows", "createOthers"];
    for (const name of steps) connection.script(statement(name));
  }, true);
}
