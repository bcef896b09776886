// The options page: the policy, the sites that are not guarded, and the audit.

import { locatePolicyError, parsePolicy } from "../../cli/home/policy-text.js";
import { indexedDbStore } from "../../stores/indexeddb/index.js";
import { button, h } from "../../ui/element/dom.js";
import { escapeHidden } from "../../ui/element/text.js";
import { api, ask } from "./api.js";

const box = (rows: number) => h("textarea", { rows, spellcheck: false });
const policyBox = box(16);
const sitesBox = box(3);
const saved = h("p", { role: "status" });
const audited = h("p", { role: "status" });
const labelled = (label: string, note: string, control: HTMLElement) =>
  h("label", "stack tight", h("strong", "", label), h("span", "note", note), control);

async function report(status: HTMLElement, work: () => Promise<string>): Promise<void> {
  status.textContent = "";
  try {
    status.textContent = await work();
    status.className = "good";
  } catch (error) {
    status.textContent = escapeHidden((error as Error).message);
    status.className = "problem";
  }
}

function siteOf(text: string): string {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (!url || url.port || url.pathname !== "/" || !/^[\w.:[\]-]+$/.test(url.hostname))
    throw new Error(`${JSON.stringify(text)} is not a site. Write a host such as example.test, with no port or path.`);
  return url.hostname.replace(/\.$/, "");
}

async function save(): Promise<string> {
  const policyText = policyBox.value.replace(/^\uFEFF/, "");
  const exemptSites = sitesBox.value
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(siteOf);
  const policy = await parsePolicy(policyText, "policy");
  await ask("save", { policyText, policy, exemptSites }).catch((error) => {
    throw locatePolicyError(error, policyText, "policy");
  });
  return "Saved.";
}

async function verify(): Promise<string> {
  const checked = await api.write("verify", {});
  if (!checked.ok) throw new Error(checked.problem);
  return `All ${checked.entries.toLocaleString()} entries verify.`;
}

async function exportAudit(): Promise<string> {
  // It makes the worker write what it still owes.
  await ask("checkpoint", {});
  const store = indexedDbStore();
  const lines: string[] = [];
  for await (const line of store.entries()) lines.push(`${line}\n`);
  await store.close();
  h("a", {
    href: URL.createObjectURL(new Blob(lines, { type: "application/jsonl" })),
    download: "confirmgate-audit.jsonl",
  }).click();
  return `${lines.length.toLocaleString()} entries are exported.`;
}

const settings = h(
  "fieldset",
  "card narrow stack",
  h("h2", "", "What is held"),
  labelled("Policy", "In YAML or JSON. A page's requests are the tool named fetch.", policyBox),
  labelled(
    "Sites that are not guarded",
    "One host to a line. Its pages, and those of its subdomains, can send anything.",
    sitesBox,
  ),
  h(
    "div",
    "tools start",
    button("Save", () => report(saved, save), "primary"),
    saved,
  ),
);
const audit = h(
  "section",
  "card narrow stack",
  h("h2", "", "Audit"),
  h("p", "note", "Every request, decision and result, without any body or query."),
  h(
    "div",
    "tools start",
    button("Export", () => report(audited, exportAudit)),
    button("Verify", () => report(audited, verify)),
    audited,
  ),
);
document.body.append(h("header", "", h("h1", "", "confirmgate")), h("main", "stack", settings, audit));

ask("settings", {}).then(({ policyText, exemptSites, isFixed }) => {
  policyBox.value = policyText;
  sitesBox.value = exemptSites.join("\n");
  settings.disabled = isFixed;
  if (isFixed) saved.textContent = "The program that launched this browser has fixed these settings.";
});
