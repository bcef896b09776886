export { defineReviewElement, type ReviewActions, type ReviewElement } from "./element/element.js";
export { type InboxOptions, inboxHandler } from "./inbox/handler.js";
