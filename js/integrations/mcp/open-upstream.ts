import { connect } from "./http.js";
import { startCommand } from "./stdio.js";
import type { Listener, Server, Upstream } from "./upstream.js";

export function openUpstream(server: Server, listener: Listener): Promise<Upstream> {
  return server.url === undefined ? startCommand(server.words, listener) : connect(server, listener);
}
