import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { dokuwiki } from "./needs.mjs";
import { until } from "./until.mjs";

/** DokuWiki on loopback, with data of its own and the user `ana`. */
export async function startWiki(test, password) {
  const data = mkdtempSync(join(tmpdir(), "confirmgate-wiki-"));
  for (const name of "attic cache index locks log media media_attic media_meta meta pages tmp".split(" "))
    mkdirSync(join(data, name));
  const files = {
    "first.php": `<?php define('DOKU_CONF', '${data}/');`,
    "local.php": `<?php $conf['savedir'] = '${data}'; $conf['useacl'] = 1; $conf['updatecheck'] = 0; $conf['dnslookups'] = 0;`,
    "acl.auth.php": "* @ALL 1\n* @user 16\n",
    "users.auth.php": `ana:${createHash("sha1").update(password).digest("hex")}:Ana:ana@example.test:user\n`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(data, name), text);
  const php = spawn("php", ["-d", `auto_prepend_file=${data}/first.php`, "-S", "127.0.0.1:0", "-t", dokuwiki]);
  let log = "";
  php.stderr.on("data", (text) => (log += text));
  test.after(() => php.kill() && rmSync(data, { recursive: true, maxRetries: 5 }));
  return {
    data,
    url: await until(
      () => /http:\/\/[\d.:]+/.exec(log)?.[0],
      () => log,
    ),
    log: () => log,
  };
}
