// What many gates never use. A page downloads it only when it is first needed.

export * from "../audit/audit.js";
export { gatedFetch } from "../http/fetch.js";
export { Guesses } from "./guesses.js";
export * from "./lists.js";
export { Reviews } from "./reviews.js";
