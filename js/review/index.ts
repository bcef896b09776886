export { defineReviewElement, type ReviewActions, type ReviewElement } from "./element.js";
export { type InboxOptions, inboxHandler } from "./inbox.js";
