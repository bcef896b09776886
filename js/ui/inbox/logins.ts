import { createHash, randomBytes } from "node:crypto";

const SESSION_MS = 12 * 3_600_000;

const newCredential = () => randomBytes(32).toString("base64url");
/** Looked up by hash, so that the time of a lookup says nothing about a credential. */
const hashOf = (credential: string) => createHash("sha256").update(credential).digest("hex");

/** One-time codes, and the sessions that they open. They end with the process. */
export class Logins {
  private readonly codes = new Map<string, string>();
  private readonly sessions = new Map<string, { name: string; expiresAt: number }>();

  constructor(private readonly announce: (name: string, code: string) => void) {}

  invite(name: string): void {
    const code = newCredential();
    this.codes.set(hashOf(code), name);
    this.announce(name, code);
  }

  redeem(code: string): string | undefined {
    const name = this.codes.get(hashOf(code));
    if (name === undefined) return undefined;
    this.codes.delete(hashOf(code));
    for (const [hash, { expiresAt }] of this.sessions) if (expiresAt <= Date.now()) this.sessions.delete(hash);
    const token = newCredential();
    this.sessions.set(hashOf(token), { name, expiresAt: Date.now() + SESSION_MS });
    this.invite(name);
    return token;
  }

  authenticate(request: Request): string | undefined {
    const session = this.sessions.get(hashOf(request.headers.get("authorization")?.replace(/^Bearer /, "") ?? ""));
    return session && session.expiresAt > Date.now() ? session.name : undefined;
  }
}
