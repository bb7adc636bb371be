// What is waiting to be published, and how each attempt ended.

import { data } from "./api.js";
import { badge, button, changeDetector, el, fill, prose, when } from "./dom.js";
import { confirmed } from "./recovery.js";

/** @type {Record<string, string>} */
const TONES = {
  verified: "passed",
  reused: "passed",
  rejected: "failed",
  failed: "failed",
  uncertain: "blocked",
  approved: "partial",
};
const outcome = (/** @type {string} */ word) => badge(word, TONES[word] ?? "not_run");

/** @param {IntentState} it @param {Grant} grant */
function card({ digest, state, description, created_at, attempts, intent, awaits_approval, needs_terms }, grant) {
  const text = () => el("pre", { className: "output", tabIndex: 0 }, description.join("\n"));
  const approve = async () => ({ preview: [text()], act: () => data(`/api/v1/intents/${digest}/approve`, {}) });
  // The page has no form for terms.
  const mayApprove = grant.scope === "approve" && awaits_approval && !needs_terms;
  return el(
    "div",
    "card rows intent",
    el(
      "div",
      "row",
      outcome(state),
      el(
        "span",
        "grow",
        el("strong", "", intent.operation),
        ` ${intent.target} `,
        el("code", "muted", digest.slice(0, 12)),
      ),
      when(created_at),
      mayApprove && button("Approve", () => confirmed("Approve", approve)),
    ),
    el("div", "body", text()),
    ...attempts.map((it) =>
      el(
        "div",
        "row",
        outcome(it.result),
        el("span", "grow", ...prose(it.reason ?? it.url ?? "")),
        when(it.created_at),
      ),
    ),
  );
}

/** @param {Grant} grant @returns {View} */
export function intentsView(grant) {
  document.title = "Publications · stillgreen";
  const [list, hasChanged] = [el("div", ""), changeDetector()];
  return {
    element: el("div", "", el("h1", "", "Publications"), list),
    async refresh() {
      /** @type {IntentState[]} */
      const intents = await data("/api/v1/intents");
      const none = el(
        "p",
        "card empty",
        ...prose("Nothing is planned. `stillgreen publish plan deliver` plans a push and a pull request."),
      );
      if (hasChanged(intents)) fill(list, ...intents.map((it) => card(it, grant)), !intents.length && none);
    },
  };
}
