// Checkpoints, with undo, redo, rewind and fork. Each is previewed, then confirmed.

import { data, runRoute } from "./api.js";
import { badge, button, changeList, counted, el, fill, problem, prose, when } from "./dom.js";

const LISTED = 15;

/** @typedef {{ preview: import("./dom.js").Child[], act: () => Promise<unknown> }} Proposal */

/** @param {string} action @param {() => Promise<Proposal>} propose */
export async function confirmed(action, propose) {
  const body = el("div", "", el("p", "muted", "Working out what would change…"));
  const dialog = el("dialog", { ariaLabel: action, onclose: () => dialog.remove() });
  const actions = el(
    "p",
    "actions",
    button("Cancel", () => dialog.close()),
  );
  document.body.append(fill(dialog, el("h2", "", `${action}?`), body, actions));
  dialog.showModal();
  const fail = (/** @type {unknown} */ error) => fill(body, problem(error));
  await propose().then(({ preview, act }) => {
    fill(body, ...preview);
    const go = button(
      action,
      () => {
        go.remove();
        act().then(() => dialog.close(), fail);
      },
      "primary",
    );
    actions.append(go);
  }, fail);
}

/** @param {string} route @param {object} request @returns {Promise<Proposal>} */
async function restore(route, request) {
  /** @type {Restoration} */
  const plan = await data(route, request);
  const effect = `${counted(plan.files.length, "file")} and ${counted(plan.index_changes, "staged path")} will change.`;
  return {
    preview: [
      el("p", "", `${effect} The present is kept as a checkpoint, so this can be undone.`),
      changeList([...plan.files, ...plan.left_alone.map((path) => ({ path, difference: "left alone" }))], 200),
      ...plan.not_restored.slice(0, LISTED).map((it) => el("p", "problem", ...prose(`Cannot restore ${it}`))),
      ...plan.cautions.map((it) => el("p", "problem", ...prose(it))),
    ],
    act: () => data(route, { ...request, expected_checkpoint_id: plan.current_checkpoint_id }),
  };
}

/** @param {string} route @param {Checkpoint} checkpoint @returns {Promise<Proposal>} */
async function fork(route, { id, head_commit }) {
  const text = `A new Run gets a new worktree and branch at \`${head_commit.slice(0, 7)}\`, with the files and the index of \`${id}\`.`;
  return {
    preview: [
      el(
        "p",
        "",
        ...prose(`${text} This worktree is not touched. \`stillgreen run list\` shows where the new one is.`),
      ),
    ],
    async act() {
      /** @type {{ run: Run }} */
      const { run } = await data(route, { checkpoint_id: id });
      location.hash = `#/runs/${encodeURIComponent(run.id)}`;
    },
  };
}

/** @param {Run} run @param {Timeline} timeline @param {Grant} grant */
export function recoverySection(run, { checkpoints, receipts, restores }, grant) {
  const route = `${runRoute(run.id)}/workspace-checkpoints`;
  const mayFork = grant.scope === "control" && !grant.only_run_id;
  const mayRestore = grant.scope === "control" && run.state === "open";
  const verdicts = new Map(receipts.map((it) => [it.final_checkpoint_id, it.receipt_status]));
  const offer = (/** @type {string} */ action, /** @type {() => Promise<Proposal>} */ propose) =>
    button(action, () => confirmed(action, propose));

  const row = (/** @type {Checkpoint} */ it) => {
    const verdict = verdicts.get(it.id);
    return el(
      "div",
      "row",
      el(
        "span",
        "grow",
        el("code", "", it.id),
        " ",
        verdict && badge(verdict),
        " ",
        !!it.incomplete_reason_sha256.length && badge("incomplete", "partial"),
      ),
      when(it.created_at),
      mayRestore && offer("Rewind", () => restore(`${route}/rewind`, { checkpoint_id: it.id })),
      mayFork && offer("Fork", () => fork(`${route}/fork`, it)),
    );
  };
  const newest = [...checkpoints].reverse();
  const list = el("div", "card rows checkpoints", ...newest.slice(0, LISTED).map(row));
  if (newest.length > LISTED)
    list.append(button(`Show all ${newest.length}`, () => fill(list, ...newest.map(row)), "more"));
  const steps = el(
    "span",
    "actions",
    offer("Undo", () => restore(`${route}/undo`, {})),
    !!restores.length && offer("Redo", () => restore(`${route}/redo`, {})),
  );
  return newest.length ? [el("div", "heading", el("h2", "", "Checkpoints"), mayRestore && steps), list] : [];
}
