import { generateKeyPairSync } from "node:crypto";
import type { Command } from "commander";
import { isCollection, isMap, parseDocument } from "yaml";
import { createGate, memoryStore } from "../index.js";
import { say } from "./context.js";
import { createFile, readText, replaceFile } from "./home/files.js";
import { newSecret, readSecrets, setUpHome } from "./home/folder.js";
import { type HomeOptions, homePolicy } from "./home/index.js";
import { policyFile } from "./home/options.js";
import { approverKeyPath, homePaths } from "./home/paths.js";
import { holdsJson, parsePolicy } from "./home/policy-text.js";

/** Nothing: the secret is in the environment. */
function secretsFile({ secretFile }: HomeOptions): string | undefined {
  if (secretFile !== undefined || process.env.CONFIRMGATE_SECRET) return secretFile;
  setUpHome(true);
  return homePaths().key;
}

async function list(options: HomeOptions): Promise<void> {
  const file = secretsFile(options);
  say(file ? `Secrets: ${readSecrets(file).length}, in ${file}` : "Secrets: 1, in CONFIRMGATE_SECRET");
  const approvers = Object.entries((await homePolicy(options)).approvers ?? {});
  say(approvers.length > 0 ? "Approvers:" : "Approvers: none named, so whoever holds a secret can approve");
  for (const [name, keys] of approvers) for (const key of [keys].flat()) say(`  ${name}  ${key}`);
}

function rotate(options: HomeOptions): void {
  const file = secretsFile(options);
  if (!file) throw new Error("the secret is in CONFIRMGATE_SECRET, so change it there");
  replaceFile(file, `${newSecret()}\n${readText(file, "weak_secret")}`);
  say(`A new secret now signs, and the old ones still verify. Restart whatever has read ${file}.`);
}

function create(name: string, out: string | undefined): void {
  const file = out ?? approverKeyPath(name);
  if (out === undefined) setUpHome(false);
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const passphrase = process.env.CONFIRMGATE_KEY_PASSPHRASE;
  const pem = privateKey.export({
    type: "pkcs8",
    format: "pem",
    ...(passphrase && { cipher: "aes-256-cbc", passphrase }),
  });
  if (!createFile(file, String(pem))) throw new Error(`${file} exists; choose another with --out`);
  say(`ed25519:${publicKey.export({ format: "jwk" }).x}`);
  console.error("That is the public key. List it with `confirmgate keys add`.");
  console.error(`The private key is in ${file}. Keep it from the agent.`);
}

async function add(name: string, key: string, options: HomeOptions): Promise<void> {
  const file = policyFile(options);
  if (!file) throw new Error("there is no policy file; run `confirmgate init`, or pass --policy");
  const text = readText(file, "invalid_policy");
  if (holdsJson(text, file))
    throw new Error(`only YAML can be changed in place; add the key to "approvers" in ${file}`);
  const document = parseDocument(text, { merge: true });
  // It need not be valid yet, since a quorum is not until it has its keys.
  if (document.errors.length > 0 || !isMap(document.contents)) await parsePolicy(text, file);
  const known = new Map(Object.entries(document.toJS().approvers ?? {})).get(name);
  const path = ["approvers", name];
  if (isCollection(document.getIn(path))) document.addIn(path, key);
  else document.setIn(path, known === undefined ? key : document.createNode([known, key].flat()));
  const changed = document.toString({ lineWidth: 0 });
  await createGate({ policy: { approvers: document.toJS().approvers }, store: memoryStore() });
  replaceFile(file, changed);
  say(`${file} now lists this key for ${name}. Only its approvers' signatures approve, once the agent has read it.`);
  await parsePolicy(changed, file).catch(({ message }) => say(`The policy is not valid yet: ${message}`));
}

export function addKeyCommands(program: Command): void {
  const keys = program.command("keys").description("list, make and add keys");
  keys
    .command("list", { isDefault: true })
    .description("say where the secrets are, and list the policy's approvers (the default)")
    .action((_, command) => list(command.optsWithGlobals()));
  keys
    .command("new")
    .description("make an approver's Ed25519 key, and print its public half")
    .argument("<name>")
    .option("--out <file>", "where to write the private key (default: in the home, where `approve --by NAME` finds it)")
    .action((name, { out }) => create(name, out));
  keys
    .command("add")
    .description("list an approver's public key or passkey in the policy file")
    .argument("<name>")
    .argument("<key>")
    .action((name, key, _, command) => add(name, key, command.optsWithGlobals()));
  keys
    .command("rotate")
    .description("put a new secret in front of the key ring")
    .action((_, command) => rotate(command.optsWithGlobals()));
}
