/** The request has been decided, has expired, or is not known. By name, so that any entry point can have a copy. */
export function isSettled(error: unknown): boolean {
  const { name, code } = Object(error);
  return name === "GateError" && ["not_pending", "expired", "unknown_request"].includes(code);
}
