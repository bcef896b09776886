import { createPrivateKey, sign } from "node:crypto";
import { existsSync } from "node:fs";
import { Argument, type Command, InvalidArgumentError } from "commander";
import type { Gate, GateError, RequestSummary, Sign } from "../index.js";
import { describeQuorum, describeRemaining, timeLeft } from "../ui/element/text.js";
import { drawReview } from "../ui/terminal/draw.js";
import { decideInTerminal } from "../ui/terminal/prompt.js";
import { say, sayJson, USAGE_ERROR, withGate, writeLines } from "./context.js";
import { readText } from "./home/files.js";
import { approverKeyPath } from "./home/paths.js";
import { fullId, ID_HELP } from "./ids.js";
import { userName } from "./user.js";

interface ApproveOptions {
  by?: string;
  digest?: string;
  key?: string;
  type?: Record<string, string>;
}

/** By the code of a refusal, the option that is likely to be missing or wrong. */
const HINTS: Record<string, string> = {
  signature_required: "pass --by NAME and --key FILE",
  not_an_approver: "--by names the approver, and `confirmgate show` lists who can",
  digest_mismatch: "--digest takes all 64 characters",
  typed_mismatch: "pass --type FIELD=VALUE",
};

function withHint(error: GateError): never {
  throw HINTS[error.code] ? new Error(`${error.message}; ${HINTS[error.code]}`) : error;
}

function signerOf(file: string): Sign {
  const pem = readText(file, "invalid_option");
  try {
    const key = createPrivateKey({ key: pem, passphrase: process.env.CONFIRMGATE_KEY_PASSPHRASE ?? "" });
    if (key.asymmetricKeyType === "ed25519") return (message) => sign(null, message, key);
  } catch {
    // OpenSSL's own message names no cause that a reader could act on.
  }
  throw new Error(`${file} is not an Ed25519 private key in PEM, or CONFIRMGATE_KEY_PASSPHRASE does not open it`);
}

function typedPair(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Expected FIELD=VALUE.");
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1) };
}

async function approve(gate: Gate, first: string, options: ApproveOptions): Promise<void> {
  const { by = userName(), digest, key, type: typed } = options;
  const own = approverKeyPath(by);
  // An approver's own key is opened only if the request needs it.
  const ownSigner: Sign | undefined = existsSync(own) ? (...given) => signerOf(own)(...given) : undefined;
  const sign = key === undefined ? ownSigner : signerOf(key);
  if (digest !== undefined) {
    const approval = await gate.approve(first, { by, digest, typed, sign }).catch(withHint);
    if (approval.status === "approved") return say("Approved.");
    say(describeRemaining(approval.remaining));
    // Another approver may have decided by now.
    const { quorums = [] } = await gate.review(first).catch(() => ({ quorums: [] }));
    for (const quorum of quorums) say(`Needs ${describeQuorum(quorum)}`);
    return;
  }
  const terminal = { by, sign, input: process.stdin, output: process.stderr };
  let verdict = await decideInTerminal(gate, first, terminal);
  while (verdict.status === "edited") verdict = await decideInTerminal(gate, verdict.id, terminal);
  if (verdict.status === "rejected" || verdict.status === "left") process.exitCode = 1;
}

function pendingLine({ id, millisecondsLeft, tool, headline, scope, remaining }: RequestSummary): string {
  // The agent writes the headline, so it comes last, where it cannot pass for the other columns.
  const parts = [
    timeLeft(millisecondsLeft).padStart(12),
    tool,
    scope && `in ${scope}`,
    remaining > 1 && `needs ${remaining}`,
  ];
  return `${id} ${[...parts, headline].filter(Boolean).join("  ")}`;
}

export function addRequestCommands(program: Command): void {
  program
    .command("pending")
    .description("list the requests that wait for a decision, oldest first")
    .option("--json", "print an array of objects")
    .action(({ json }, command) =>
      withGate(command, async (gate) => {
        const { requests } = await gate.queue({ limit: Number.POSITIVE_INFINITY });
        if (json) return sayJson(requests);
        if (requests.length === 0) return console.error("No request is pending.");
        await writeLines(requests.map(pendingLine));
      }),
    );

  program
    .command("show")
    .description("show the review of a pending request")
    .argument("<id>", ID_HELP)
    .option("--full", "do not fold long values")
    .option("--reveal", "do not mask secrets")
    .option("--json", "print the review model")
    .action((id, { full, reveal, json }, command) =>
      withGate(command, async (gate, store) => {
        const review = await gate.review(await fullId(gate, store, id), { reveal });
        if (json) return sayJson(review);
        process.stdout.write(drawReview(review, process.stdout, full === true));
        if (!full && review.fields.some(({ fold }) => fold)) say("\nPass --full to open the folded values.");
        if (!reveal && review.fields.some(({ secret }) => secret)) say("\nPass --reveal to see the masked values.");
      }),
    );

  program
    .command("approve")
    .description("show a request and ask whether to approve, edit or reject it")
    .argument("<id>", ID_HELP)
    .option("--digest <digest>", "do not ask; approve if this is the request's digest")
    .option("--type <field=value>", "with --digest: a value that the policy wants typed", typedPair)
    .option("--by <name>", "the approver (default: the system's user)")
    .option("--key <file>", "sign with this Ed25519 private key (default: the one that `keys new` made)")
    .action((id, options: ApproveOptions, command: Command) => {
      if (options.digest === undefined && !process.stdin.isTTY) {
        const advice = "error: there is no terminal to ask at; read `confirmgate show ID`, then pass its --digest";
        command.error(advice, { exitCode: USAGE_ERROR });
      }
      return withGate(command, async (gate, store) => approve(gate, await fullId(gate, store, id), options));
    });

  program
    .command("reject")
    .description("reject a request")
    .argument("<id>", ID_HELP)
    .option("--reason <text>", "why; the agent reads it")
    .option("--by <name>", "the approver (default: the system's user)")
    .action((id, { by = userName(), reason }, command) =>
      withGate(command, async (gate, store) => {
        await gate.reject(await fullId(gate, store, id), { by, reason });
        say("Rejected.");
      }),
    );

  program
    .command("withdraw")
    .description("end a request that has not started, even an approved one; the agent may ask again")
    .argument("<id>", ID_HELP)
    .option("--reason <text>", "why, for the audit")
    .action((given, { reason = `${userName()} withdrew it` }, command) =>
      withGate(command, async (gate, store) => {
        const id = await fullId(gate, store, given);
        await gate.withdraw(id, reason);
        // Withdrawing passes over a request that has started, and this names its state.
        await gate.request(id).catch((error) => error.code === "expired" || Promise.reject(error));
        say("Withdrawn.");
      }),
    );

  program
    .command("unknown")
    .description("list the side effects that have started and have no result")
    .option("--json", "print an array of objects")
    .action(({ json }, command) =>
      withGate(command, async (gate) => {
        const started = [];
        for await (const request of gate.unknown()) started.push(request);
        if (json) return sayJson(started);
        if (started.length === 0) return console.error("No outcome is unknown.");
        for (const { id, createdAt, tool, destination, scope } of started)
          say([id, new Date(createdAt).toJSON(), tool, destination, scope && `in ${scope}`].filter(Boolean).join("  "));
      }),
    );

  program
    .command("resolve")
    .description("record how an action with an unknown outcome really ended")
    .argument("<id>", ID_HELP)
    .addArgument(new Argument("<outcome>", "failed also if it never took effect").choices(["done", "failed"]))
    .option("--note <text>", "how you know")
    .option("--by <name>", "who says so (default: the system's user)")
    .action((id, outcome, { by = userName(), note }, command) =>
      withGate(command, async (gate, store) => {
        await gate.resolve(await fullId(gate, store, id), { by, outcome, note });
        say("Recorded.");
      }),
    );
}
