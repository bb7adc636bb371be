// Builds elements. Strings become text nodes, so nothing from a repository is ever parsed as markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties A string is the class.
 * @param {Child[]} children
 */
export function el(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  return fill(element, ...children);
}

/** @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  return element;
}

/** @param {string} label @param {() => void} onclick */
export const button = (label, onclick, className = "") => el("button", { type: "button", onclick, className }, label);

/** @param {string} word */
export const badge = (word, tone = word) => el("span", `badge ${tone}`, word.replaceAll("_", " "));

/** A failed check shows as a failure, also where the status is only `partial`. @param {Verdict} status @param {boolean} hasFailure */
export const verdictBadge = (status, hasFailure) =>
  hasFailure && status === "partial" ? badge("partial: a check failed", "failed") : badge(status);

/** @param {Listed} change */
export const changedPath = ({ path, renamed_from }) => (renamed_from ? `${renamed_from} → ${path}` : path);

/** @param {string} time */
export const when = (time) =>
  el("time", { dateTime: time }, new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" }));

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** Shows what is between backticks as code. @param {string} text */
export const prose = (text) => text.split("`").map((part, at) => (at % 2 ? el("code", "", part) : part));

/** @param {unknown} error */
export const problem = (error) => el("p", "problem", ...prose(error instanceof Error ? error.message : String(error)));

/** @param {Listed[]} changes */
export function changeList(changes, limit = 12) {
  const items = changes
    .slice(0, limit)
    .map((it) => el("li", "", el("span", "kind", it.difference), el("code", "", changedPath(it))));
  return el(
    "ul",
    "changes",
    ...items,
    changes.length > limit && el("li", "muted", `and ${counted(changes.length - limit, "more file")}`),
  );
}

/** A row whose body is fetched when it is first opened. @param {Child[]} summary @param {() => Promise<Child[]>} load */
export function disclosure(summary, load) {
  const body = el("div", "body", el("p", "muted", "Loading…"));
  const row = el("details", "", el("summary", "", ...summary), body);
  const show = async () => fill(body, ...(await load().catch((error) => [problem(error)])));
  row.addEventListener("toggle", show, { once: true });
  return row;
}

/** Returns a test for whether a value differs from the one it was given last. */
export function changeDetector() {
  let last = "";
  return (/** @type {unknown} */ value) => {
    const previous = last;
    last = JSON.stringify(value);
    return last !== previous;
  };
}
