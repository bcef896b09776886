import type { Review } from "../../../index.js";
import { button, h } from "../../element/dom.js";
import { fromBase64Url, toBase64Url } from "../base64.js";
import { write } from "./api.js";

const ES256 = -7;
const EDDSA = -8;
/** Windows Hello may offer no other. */
const RS256 = -257;

function explain(error: unknown): never {
  if ((error as Error).name !== "NotAllowedError") throw error;
  throw new Error("The passkey prompt was cancelled, or this device has no fitting passkey.");
}

/** Nothing, if the request needs no signature. */
export async function signWithPasskey({ id, digest }: Review) {
  const challenge = await write("challenge", { id, digest });
  if (!challenge) return undefined;
  const usable = challenge.passkeys.filter(({ origin }) => origin === location.origin);
  const rpId = usable[0]?.rpId;
  if (!rpId) throw new Error(`The policy lists no passkey of yours for ${location.origin}. Make one under Passkeys.`);
  const allowCredentials = usable.map((key) => ({ type: "public-key" as const, id: fromBase64Url(key.id) }));
  const credential = await navigator.credentials
    .get({
      publicKey: { challenge: fromBase64Url(challenge.message), rpId, allowCredentials, userVerification: "required" },
    })
    .catch(explain);
  const response = (credential as PublicKeyCredential).response as AuthenticatorAssertionResponse;
  return {
    signature: toBase64Url(response.signature),
    authenticatorData: toBase64Url(response.authenticatorData),
    clientDataJSON: toBase64Url(response.clientDataJSON),
  };
}

/** Gives the key as a policy spells it. */
async function createPasskey(user: string): Promise<string> {
  const random = () => crypto.getRandomValues(new Uint8Array(32));
  const publicKey: PublicKeyCredentialCreationOptions = {
    rp: { id: location.hostname, name: "confirmgate" },
    // A new id each time, or the authenticator would overwrite a passkey that the policy still lists.
    user: { id: random(), name: user, displayName: user },
    challenge: random(),
    pubKeyCredParams: [ES256, EDDSA, RS256].map((alg) => ({ type: "public-key", alg })),
    authenticatorSelection: { userVerification: "required", residentKey: "preferred" },
  };
  if (!navigator.credentials) throw new Error("Passkeys need HTTPS, or localhost.");
  const credential = (await navigator.credentials.create({ publicKey }).catch(explain)) as PublicKeyCredential;
  const key = (credential.response as AuthenticatorAttestationResponse).getPublicKey();
  if (!key) throw new Error("This browser does not give the passkey's public key.");
  return ["passkey", credential.id, toBase64Url(key), location.hostname, location.origin].join(":");
}

export function passkeysView(user: string): HTMLElement {
  const result = h("div", { className: "stack", role: "status" });
  async function enrol() {
    try {
      const key = await createPasskey(user);
      result.replaceChildren(
        h("p", "", "Your passkey is ready. It can approve once the agent's policy lists it:"),
        h("pre", "", h("code", "", `approvers:\n  ${JSON.stringify(user)}: ${key}`)),
      );
      await write("enrol", { key });
    } catch (error) {
      result.append(h("p", "problem", (error as Error).message));
    }
  }
  return h(
    "section",
    "card narrow stack",
    h("h2", "", "Passkeys"),
    h(
      "p",
      "",
      "A passkey signs the exact action that you approve. Its private key stays with you, so neither the agent nor this server can approve in your name.",
    ),
    h("div", "", button("Create a passkey", enrol, "primary")),
    result,
  );
}
