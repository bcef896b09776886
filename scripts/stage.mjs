import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildModules, FOLDER, PROFILE } from "./modules.mjs";

function filesIn(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesIn(join(path, name)));
}

/** Does some work unless its inputs are the same as when it was last done. */
export async function stage(stamp, inputs, work, variant = "") {
  const hash = createHash("sha256").update(variant);
  for (const file of inputs.flatMap(filesIn)) hash.update(file).update(readFileSync(file));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  rmSync(stamp, { force: true });
  await work();
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, digest);
}

export function stageModules(names) {
  const inputs = ["src", "crates", "Cargo.toml", "Cargo.lock", ".cargo", "scripts/modules.mjs"];
  return stage(join(FOLDER, `.${names[0]}-stamp`), inputs, () => buildModules(names), PROFILE);
}
