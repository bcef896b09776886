import { userInfo } from "node:os";

/** Who runs this process. In a container, a user often has a number and no name. */
export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return `user ${process.getuid?.()}`;
  }
}
