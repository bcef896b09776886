// What many gates never use. A page downloads it only when it is first needed.

export * from "../audit/search.js";
export * from "../audit/verify.js";
export { gatedFetch } from "../http/fetch.js";
export { pending, unknown } from "./lists.js";
export { Reviews } from "./reviews.js";
