// All Runs, newest first, with their live status.

import { data } from "./api.js";
import { button, changeDetector, counted, el, fill, prose, verdictBadge, when } from "./dom.js";

const PAGE = 50;

/** @param {Overview} it */
function row(it) {
  return el(
    "a",
    { className: "row", href: `#/runs/${encodeURIComponent(it.run.id)}` },
    verdictBadge(it.status, it.has_failure),
    el("span", "grow", el("strong", "", it.name), " ", el("code", "muted", it.run.id)),
    typeof it.changed_count === "number" && el("span", "muted", counted(it.changed_count, "file")),
    el("span", "muted state", it.run.state),
    when(it.last_event_at),
  );
}

/** @returns {View} */
export function runsView() {
  document.title = "Runs · stillgreen";
  const [list, pager, hasChanged] = [el("div", "card rows"), el("p", "actions"), changeDetector()];
  let query = "";
  /** @param {string} label @param {string} to */
  const turn = (label, to) =>
    button(label, () => {
      query = to;
    });
  return {
    element: el("div", "", el("h1", "", "Runs"), list, pager),
    async refresh() {
      /** @type {Overview[]} */
      const runs = await data(`/api/v1/overview${query}`);
      if (!hasChanged(runs)) return;
      const focused = document.activeElement?.getAttribute("href");
      const rows = runs.map(row);
      fill(
        list,
        ...rows,
        !runs.length && el("p", "empty", ...prose("No Run yet. Run `stillgreen verify` in a repository.")),
      );
      rows.find((it) => it.getAttribute("href") === focused)?.focus();
      fill(
        pager,
        query && turn("Newest", ""),
        runs.length === PAGE && turn("Older", `?before=${runs[PAGE - 1].run.run_number}`),
      );
    },
  };
}
