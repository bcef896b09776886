import { openDB } from "idb";
import type { Policy } from "../../index.js";

export interface Settings {
  /** As it was typed, and as it was read. */
  policyText: string;
  policy: Policy;
  exemptSites: string[];
}

/** What a launcher has written into its copy of the extension. Nothing in the browser can change it. */
export interface Fixed {
  /** Without one, the options page can set it. */
  policy?: Policy | undefined;
  /** Where to connect, so that the launcher can reach the worker. */
  link: string;
}

const STARTER = `# Every request but GET, HEAD and OPTIONS waits for approval, unless it is named here.
tools:
  fetch:
    inspect: http
    # endpoints:
    #   - { method: POST, url: "https://example.test/search", lane: read }
    #   - { url: "https://example.test/admin/*", lane: deny }
    # graphql: ["https://example.test/graphql"]
    # webSockets: ["chat.example.test"]
`;

// Not in `chrome.storage`, which content scripts can reach.
const database = openDB("settings", 1, { upgrade: (db) => db.createObjectStore("values") });

export const fixed: Promise<Fixed | null> = fetch("fixed.json").then((response) => response.json());

export async function loadSettings(): Promise<Settings> {
  const policy = (await fixed)?.policy;
  if (policy) return { policy, policyText: JSON.stringify(policy, null, 2), exemptSites: [] };
  return (
    (await (await database).get("values", "settings")) ?? {
      policyText: STARTER,
      policy: { tools: { fetch: { inspect: "http" } } },
      exemptSites: [],
    }
  );
}

export async function saveSettings(settings: Settings): Promise<void> {
  await (await database).put("values", settings, "settings");
}

export async function loadSecret(): Promise<Uint8Array> {
  const { store, done } = (await database).transaction("values", "readwrite", { durability: "strict" });
  const kept = await store.get("secret");
  const secret = kept ?? crypto.getRandomValues(new Uint8Array(32));
  await Promise.all([kept ?? store.add(secret, "secret"), done]);
  return secret;
}
