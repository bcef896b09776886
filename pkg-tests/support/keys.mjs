import { createHash, generateKeyPairSync, sign } from "node:crypto";

const sha256 = (data) => createHash("sha256").update(data).digest();
const spki = (key) => key.export({ type: "spki", format: "der" });

export function ed25519() {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  return {
    key: `ed25519:${publicKey.export({ format: "jwk" }).x}`,
    asInfo: `ed25519:${spki(publicKey).toString("base64")}`,
    sign: async (message) => sign(null, message, privateKey),
  };
}

/** An authenticator in software, which can be made to get any part of the ceremony wrong. */
export function passkey(type = "ec", modulusLength = 2048) {
  const { publicKey, privateKey } = generateKeyPairSync(type, { namedCurve: "P-256", modulusLength });
  const origin = "https://inbox.example.test";
  const signWith =
    ({ rpId = "example.test", flags = 5, ...client } = {}) =>
    (message) => {
      const challenge = Buffer.from(message).toString("base64url");
      const clientDataJSON = Buffer.from(JSON.stringify({ type: "webauthn.get", challenge, origin, ...client }));
      const authenticatorData = Buffer.concat([sha256(rpId), Buffer.from([flags, 0, 0, 0, 0])]);
      const signed = Buffer.concat([authenticatorData, sha256(clientDataJSON)]);
      return {
        clientDataJSON,
        authenticatorData,
        signature: sign(type === "ed25519" ? null : "sha256", signed, privateKey),
      };
    };
  return {
    key: `passkey:AQID:${spki(publicKey).toString("base64url")}:example.test:${origin}`,
    sign: signWith(),
    signWith,
  };
}
