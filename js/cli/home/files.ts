import {
  chmodSync,
  chownSync,
  linkSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { type ErrorCode, GateError } from "../../index.js";

/** Without its byte order mark. */
export function readText(file: string, code: ErrorCode): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (cause) {
    const problem = cause instanceof TypeError ? "it is not UTF-8; save it as UTF-8" : (cause as Error).message;
    throw new GateError(code, `cannot read ${file}: ${problem}`, { cause });
  }
}

/** No reader ever sees a part of it. */
function writeWhole(file: string, text: string, move: (from: string, to: string) => void): void {
  const draft = `${file}.${process.pid}.${Math.random().toString(36).slice(2)}`;
  try {
    writeFileSync(draft, text, { mode: 0o600, flag: "wx", flush: true });
    move(draft, file);
  } finally {
    rmSync(draft, { force: true });
  }
}

/** A file that exists keeps its owner, its mode and any link to it. */
export function replaceFile(file: string, text: string): void {
  const old = statSync(file, { throwIfNoEntry: false });
  writeWhole(old ? realpathSync(file) : file, text, (draft, target) => {
    if (old) {
      const { uid, gid } = statSync(draft);
      if (uid !== old.uid || gid !== old.gid) chownSync(draft, old.uid, old.gid);
      chmodSync(draft, old.mode);
    }
    renameSync(draft, target);
  });
}

/** `false`: it exists, and is left as it is. */
export function createFile(file: string, text: string): boolean {
  try {
    writeWhole(file, text, linkSync);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}
