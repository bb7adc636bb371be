// The changed files. Rows are drawn a page at a time and a diff when it is opened, so that
// thousands of files cost little.

import { data } from "./api.js";
import { button, changedPath, counted, disclosure, el, fill } from "./dom.js";

const PAGE = 100;
const SHOWN_LINES = 5000;
/** @type {[keyof ChangedFile, string][]} */
const PLACES = [
  ["committed", "committed"],
  ["index_changed", "staged"],
  ["worktree_changed", "not staged"],
  ["untracked", "untracked"],
  ["conflicted", "in conflict"],
];

/** @param {string[]} lines */
function hunks(lines) {
  let [before, after] = [0, 0];
  const rows = lines.map((line) => {
    const start = line.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (start) [before, after] = [Number(start[1]), Number(start[2])];
    const kind = { "+": "added", "-": "removed", " ": "same" }[line[0]] ?? "hunk";
    return el(
      "tr",
      kind,
      el("td", "number", ["removed", "same"].includes(kind) && `${before++}`),
      el("td", "number", ["added", "same"].includes(kind) && `${after++}`),
      el("td", "", line),
    );
  });
  return el("table", "diff", ...rows);
}

/** @param {ChangedFile} file */
async function diff(file) {
  const remark = (/** @type {string} */ text) => el("p", "muted", text);
  if (!file.file_url) return [remark("This name is not safe to show, so the receipt has only its digest.")];
  /** @type {FileView} */
  const view = await data(file.file_url);
  if (view.withheld) return [remark(`Not shown: ${view.withheld}.`)];
  const lines = view.diff?.split("\n").slice(0, -1) ?? [];
  return [
    !view.mode && remark("Deleted."),
    view.mode &&
      view.base_mode &&
      view.mode !== view.base_mode &&
      remark(`Mode ${view.base_mode} became ${view.mode}.`),
    lines.length ? hunks(lines.slice(0, SHOWN_LINES)) : remark("No line differs from the base."),
    lines.length > SHOWN_LINES && remark(`And ${counted(lines.length - SHOWN_LINES, "more line")}.`),
  ];
}

/** @param {ChangedFile} file @param {Change | undefined} change */
function row(file, change) {
  const places = PLACES.filter(([flag]) => file[flag]).map(([, word]) => word);
  const summary = [
    el("code", "grow", change ? changedPath(change) : (file.path ?? "(redacted)")),
    change && el("span", "", change.difference),
    el("span", "muted", places.join(", ")),
  ];
  return disclosure(summary, () => diff(file));
}

/** @param {ChangedFile[]} listed @param {Change[]} changes */
export function filesSection(listed, changes) {
  const byPath = new Map(changes.map((it) => [it.path, it]));
  const movedAway = new Set(changes.flatMap((it) => it.renamed_from ?? []));
  const files = listed.filter((it) => !movedAway.has(it.path ?? ""));
  const list = el("div", "card rows files");
  const filter = el("input", {
    type: "search",
    placeholder: "Filter by path",
    ariaLabel: "Filter by path",
    oninput: draw,
  });

  /** @param {ChangedFile[]} rest */
  function append(rest) {
    const rows = rest.slice(0, PAGE).map((it) => row(it, byPath.get(it.path ?? "")));
    const more = button(
      `Show more (${(rest.length - PAGE).toLocaleString()} left)`,
      () => {
        more.remove();
        append(rest.slice(PAGE))?.querySelector("summary")?.focus();
      },
      "more",
    );
    list.append(...rows, ...(rest.length > PAGE ? [more] : []));
    return rows.at(0);
  }

  function draw() {
    const wanted = files.filter((it) => (it.path ?? "").toLowerCase().includes(filter.value.toLowerCase()));
    fill(
      list,
      !wanted.length && el("p", "empty", files.length ? "No path matches." : "Nothing differs from the base commit."),
    );
    append(wanted);
  }

  draw();
  return [el("div", "heading", el("h2", "", counted(files.length, "changed file")), files.length > 10 && filter), list];
}
