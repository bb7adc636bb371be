// One Run. Every verdict and reason shown here is the gateway's.

import { data, runRoute, send } from "./api.js";
import { badge, changeDetector, changeList, disclosure, el, fill, prose, verdictBadge, when } from "./dom.js";
import { filesSection } from "./files.js";
import { recoverySection } from "./recovery.js";
import { timelineSection } from "./timeline.js";

const SHOWN_OUTPUT = 200_000;

/** @param {Overview} overview @param {Explanation | null} explanation */
function verdict({ name, run }, explanation) {
  const status = explanation?.report.status ?? "not_run";
  const report = explanation?.report;
  const hasFailure = !!explanation?.has_failure;
  const tone = hasFailure ? "failed" : status;
  document.title = `${tone} · ${name} · stillgreen`;
  return el(
    "div",
    `card verdict ${tone}`,
    el("h1", "", verdictBadge(status, hasFailure), name),
    el("p", "headline", ...prose(explanation?.headline ?? "nothing has been verified in this Run")),
    !!explanation?.changed_since.length && changeList(explanation.changed_since),
    !!explanation?.notes.length && el("ul", "notes", ...explanation.notes.map((it) => el("li", "", ...prose(it)))),
    explanation?.next && el("p", "", el("strong", "", "Next: "), ...prose(explanation.next)),
    el(
      "p",
      "muted facts",
      el("span", "", el("code", "", run.id), ` is ${run.state}`),
      report &&
        el("span", "", "receipt ", el("code", { title: report.receipt_sha256 }, report.receipt_sha256.slice(0, 12))),
      report && el("span", "", `sealed as ${report.receipt_status}, `, when(report.created_at)),
      el("span", "", "base ", el("code", "", run.base_commit.slice(0, 7))),
    ),
  );
}

/** @param {Job} job */
async function output(job) {
  const streams = /** @type {const} */ (["stdout", "stderr"]).filter((it) => job[`${it}_sha256`]);
  const parts = streams.map(async (stream) => {
    const text = await (await send(`/api/v1/artifacts/${encodeURIComponent(job.id)}-${stream}?printable=true`)).text();
    const title =
      text.length > SHOWN_OUTPUT ? `The end of ${stream}; \`stillgreen job output ${job.id}\` has it all` : stream;
    return el(
      "div",
      "",
      el("h3", "", ...prose(title)),
      el("pre", { className: "output", tabIndex: 0 }, text.slice(-SHOWN_OUTPUT)),
    );
  });
  return parts.length ? Promise.all(parts) : [el("p", "muted", "It printed nothing.")];
}

/** @param {CitedJob[]} jobs */
function checksSection(jobs) {
  const rows = jobs.map(({ job, conclusion, outcome }) =>
    disclosure(
      [
        badge(conclusion),
        job.check_name && el("strong", "", job.check_name),
        el("code", "grow", job.command),
        conclusion !== "passed" && el("span", "", outcome),
        typeof job.seconds === "number" && el("span", "muted", `${job.seconds.toFixed(1)} s`),
      ],
      () => output(job),
    ),
  );
  return [
    el("h2", "", "Checks"),
    el("div", "card rows", ...rows, !rows.length && el("p", "empty", "The receipt cites no job.")),
  ];
}

/** @param {string} run */
async function jobsOf(run) {
  /** @type {ListedJob[]} */
  const jobs = [];
  for (;;) {
    /** @type {ListedJob[]} */
    const page = await data(`${runRoute(run)}/jobs?after=${jobs.at(-1)?.job_number ?? 0}`);
    if (!page.length) return jobs;
    jobs.push(...page);
  }
}

/** @param {string} id @param {Grant} grant @returns {View} */
export function runView(id, grant) {
  const [top, checks, files, history] = [
    el("section", { ariaLive: "polite" }),
    el("section", "checks"),
    el("section", ""),
    el("section", ""),
  ];
  const [isNewReceipt, isNewEvent] = [changeDetector(), changeDetector()];
  let shown = "";

  return {
    element: el("div", "", top, checks, files, history),
    async refresh() {
      /** @type {Overview[]} */
      const [overview] = await data(`/api/v1/overview?run_id=${encodeURIComponent(id)}`);
      if (JSON.stringify(overview) === shown) return;
      /** @type {Explanation | null} */
      const explanation = overview.reason_code ? await data(`${runRoute(id)}/code-handoff`) : null;
      fill(top, verdict(overview, explanation));
      checks.classList.toggle("history", !!explanation?.report.observation.reason_code);
      if (explanation && isNewReceipt(explanation.report.id)) {
        fill(checks, ...checksSection(explanation.jobs));
        fill(files, ...filesSection(explanation.report.diff.files, explanation.changed_from_base));
      }
      /** @type {Timeline} */
      const timeline = await data(`${runRoute(id)}/workspace-checkpoints`);
      const allJobs = await jobsOf(id);
      if (isNewEvent(overview.last_sequence)) {
        fill(history, ...timelineSection(timeline, allJobs), ...recoverySection(overview.run, timeline, grant));
      }
      shown = JSON.stringify(overview);
    },
  };
}
