// Reads the value of `--store` or `CONFIRMGATE_STORE`. It may hold a password, so no message quotes it.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const FORMS = "use a SQLite file, or a postgres://, redis:// or redis+cluster:// URL";
const SERVER = /^(postgres(ql)?|rediss?(\+cluster)?):\/\//;
/** A path that says where it starts. */
const ANCHORED = /^(\.{0,2}[\\/]|[a-z]:[\\/])/i;
const SECRET_SETTING = /(pass(word|wd)?|pwd)\s*=/i;

/** The error is a plain one, since a hook reads the place before it loads the gate. */
function refuse(problem: string): never {
  throw new Error(`the store that --store or CONFIRMGATE_STORE names ${problem}`);
}

function isDecodable(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

/** A driver's own error would quote a malformed URL, or take a part of its password for the host. */
function checkServerUrl(text: string): void {
  // PostgreSQL's driver takes a URL with no host, for a socket.
  const whole = text.replace(/^([^/]*\/\/[^/]*@)\//, "$1localhost/");
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  const misplaced = url && [url.pathname, url.hash, ...url.searchParams.keys()].join();
  if (!url || misplaced?.includes("@") || SECRET_SETTING.test(url.host + url.pathname))
    refuse("is not a well-formed URL; percent-encode any / ? # @ or % in its password");
  if (!text.startsWith("postgres") && !isDecodable(`${url.username}:${url.password}`))
    refuse("has a % in its password; write it as %25");
}

function pathOfFileUrl(url: string): string {
  try {
    return fileURLToPath(url);
  } catch {
    return refuse("is not the URL of a file on this machine");
  }
}

/** The whole path of a store's file. Nothing, if the place is a server's URL. Anything else is an error. */
export function storeFile(given: string): string | undefined {
  const place = given.trim();
  if (SERVER.test(place)) return void checkServerUrl(place);
  if (/^["'`\u2018-\u201f]/.test(place)) refuse("is in quotes, which are taken as part of it; leave them out");
  if (/^jdbc:/i.test(place)) refuse(`is in JDBC's form; ${FORMS}`);
  const path = place.startsWith("file:") ? pathOfFileUrl(place) : place.replace(/^sqlite:(\/\/)?/, "");
  if (path.includes("://")) refuse(`is a URL of another kind; ${FORMS}`);
  const isConnection = ANCHORED.test(path) ? SECRET_SETTING.test(path) || /:.*:.*@/.test(path) : /[:=@;{]/.test(path);
  if (isConnection || /^\/\/[^/]*[:@]/.test(path))
    refuse(`looks like a connection string; ${FORMS}. A file with such a name needs ./ before it`);
  return resolve(path);
}

/** The same store, as any directory would name it. */
export const wholePlace = (place: string): string => storeFile(place) ?? place.trim();

/** Whether a store's place is a URL with a password. */
export const holdsPassword = (place: string): boolean =>
  storeFile(place) === undefined && (/^[^/]*\/\/[^/]*:[^/]*@/.test(place) || SECRET_SETTING.test(place));

/** For a message that quotes the command line, on which a store may have been given in the wrong place. */
export const withoutPasswords = (message: string): string =>
  message.replace(/(:\/\/[^\s:/]*:).*@/g, "$1…@").replace(/((?:pass(?:word|wd)?|pwd)\s*=).*/gi, "$1…");
