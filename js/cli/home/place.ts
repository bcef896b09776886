import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** The whole path of a store's file. Nothing, if the place is a server's URL. */
export function storeFile(place: string): string | undefined {
  const path = place.startsWith("file:") ? fileURLToPath(place) : place.replace(/^sqlite:(\/\/)?/, "");
  return /^[\w+]+:\/\//.test(path) ? undefined : resolve(path);
}

/** The same store, as any directory would name it. */
export const wholePlace = (place: string): string => storeFile(place) ?? place;
