// Subresource Integrity. The runtime would check every reply, redirects included, so the gate checks the last one.

const STRONGEST_FIRST = ["512", "384", "256"];

const unpadded = (base64: string) => base64.replaceAll("-", "+").replaceAll("_", "/").replace(/=+$/, "");

/** Throws as `fetch` does unless the body has one of the hashes of the strongest algorithm that `integrity` names. */
export async function checkIntegrity(response: Response, integrity: string): Promise<void> {
  const hashes = integrity.split(/\s+/).map((entry) => /^sha(\d+)(?:-([^?]*)|$)/i.exec(entry) ?? []);
  const bits = STRONGEST_FIRST.find((known) => hashes.some(([, named]) => named === known));
  if (!bits) return;
  const digest = await crypto.subtle.digest(`SHA-${bits}`, await response.clone().arrayBuffer());
  const actual = unpadded(btoa(String.fromCharCode(...new Uint8Array(digest))));
  if (!response.body || !hashes.some(([, named, hash = ""]) => named === bits && unpadded(hash) === actual))
    throw new TypeError("fetch failed: integrity mismatch");
}
