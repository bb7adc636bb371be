// A picture of a Run's latest steps, in order, on three lanes.

import { el, fill } from "./dom.js";

const [STEPS, LEFT, WIDTH, LANE] = [44, 118, 1000, 36];
const LANES = ["Checkpoints", "Jobs", "Receipts"];
/** @type {Record<string, string>} */
const JOB_TONES = { failed: "failed", running: "not_run" };

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return fill(element, ...children);
}

/** @param {Timeline} timeline @param {ListedJob[]} jobs */
export function timelineSection({ checkpoints, restores, receipts }, jobs) {
  const all = [
    ...checkpoints.map((it) => ({ at: it.created_at, lane: 0, tone: "plain", mark: "", label: it.id })),
    ...restores.map((it) => ({ at: it.created_at, lane: 0, tone: "blocked", mark: "↺", label: it.kind })),
    ...jobs.map((it) => {
      const tone = it.is_pass ? "passed" : (JOB_TONES[it.state] ?? "blocked");
      return {
        at: it.started_at,
        lane: 1,
        tone,
        mark: { passed: "✓", failed: "✕" }[tone] ?? "…",
        label: `${it.check_name ?? it.command}: ${it.state}`,
      };
    }),
    ...receipts.map(({ created_at, receipt_status: tone }) => ({
      at: created_at,
      lane: 2,
      tone,
      mark: tone === "passed" ? "✓" : "!",
      label: `receipt: ${tone}`,
    })),
  ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const steps = all.slice(-STEPS);
  if (!steps.length) return [];

  const gap = Math.min(64, (WIDTH - LEFT - 16) / steps.length);
  const x = (/** @type {number} */ step) => LEFT + gap * (step + 0.5);
  const y = (/** @type {number} */ lane) => LANE * (lane + 0.75);
  const lanes = LANES.flatMap((name, lane) => [
    svg("text", { x: 16, y: y(lane) }, name),
    svg("line", { x1: LEFT, x2: WIDTH - 16, y1: y(lane), y2: y(lane) }),
  ]);
  const thread = svg("polyline", { points: steps.map((it, step) => `${x(step)},${y(it.lane)}`).join(" ") });
  const marks = steps.map((it, step) =>
    svg(
      "g",
      { class: it.tone, transform: `translate(${x(step)} ${y(it.lane)})` },
      svg("title", {}, `${it.label}, ${new Date(it.at).toLocaleString()}`),
      svg("circle", { r: it.mark ? 9 : 5 }),
      svg("text", {}, it.mark),
    ),
  );
  const summary = `In order: ${steps.map((it) => it.label).join("; ")}`;
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${LANE * 3.5}`, role: "img", "aria-label": summary },
    ...lanes,
    thread,
    ...marks,
  );
  return [
    el("h2", "", all.length > STEPS ? `The last ${STEPS} steps` : "Timeline"),
    el("div", "card timeline", picture),
  ];
}
