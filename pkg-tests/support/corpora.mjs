import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const folder = process.env.CONFIRMGATE_CORPORA ?? fileURLToPath(new URL("../../../shared/corpora", import.meta.url));

export const corpus = (...path) => join(folder, ...path);

/** Options for a test that reads public data from outside the repository. */
export const needsCorpora = { skip: !existsSync(folder) && !process.env.CONFIRMGATE_NO_SKIPS && `${folder} is absent` };
