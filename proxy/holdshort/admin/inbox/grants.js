// Approvals given ahead: listing, making and revoking them.

import { getAll, may, post } from "./api.js";
import { h, refill } from "./dom.js";
import { ask, field, reasonField, select } from "./forms.js";
import { on, paced } from "./live.js";
import { badge, holdPath, when } from "./words.js";

const DURATIONS = [
  ["15m", "15 minutes"],
  ["5m", "5 minutes"],
  ["1h", "1 hour"],
  ["4h", "4 hours"],
];

export function grantsView(signal) {
  const list = h("ul.grants");
  const problem = h("p.problem", { role: "alert" });
  const empty = h(
    "div.empty",
    { hidden: true },
    h("strong", null, "No grant is active"),
    h("p", null, "Open a tier 1 hold and choose Grant to let more like it pass for a while."),
  );
  // As in the queue, one that has ended keeps its place.
  const shown = new Map();

  const read = paced(async () => {
    try {
      const active = await getAll("grants", "grants", { state: "active" });
      for (const entry of shown.values()) entry.grant = { ...entry.grant, state: "ended" };
      for (const grant of active.reverse()) {
        shown.set(grant.id, {
          grant,
          item: shown.get(grant.id)?.item ?? list.appendChild(h("li.card")),
        });
      }
      shown.forEach(({ grant, item }) => refill(item, content(grant)));
      empty.hidden = shown.size > 0;
      refill(problem);
    } catch (error) {
      refill(problem, error.message);
    }
  });

  on("event", ({ type }) => type.startsWith("hold.") || read(), signal);
  on("stale", read, signal);
  read();
  return h(
    "div.scroll",
    null,
    h(
      "div.page",
      null,
      h("h2", null, "Grants"),
      h(
        "p.quiet",
        null,
        "What a grant covers passes with no prompt. Each use is in the audit log.",
      ),
      problem,
      list,
      empty,
    ),
  );
}

/** Grants this hold's agent its rule. */
export function askToGrant(hold, done) {
  const hosts = [
    [hold.host, `Only ${hold.host}`],
    ["", "Any host that the rule covers"],
  ];
  ask("Grant", {
    verb: "Grant",
    // "good to go" and Ctrl+Enter, meant as an approval, opens this dialog with its first letter.
    ctrlEnter: false,
    fields: [
      h(
        "p",
        null,
        "Let ",
        h("strong", null, hold.agent),
        " pass ",
        h("strong", null, "any"),
        " tier 1 request under the rule ",
        h("strong", null, hold.rule),
        ", with no prompt.",
      ),
      h(
        "div.pair",
        null,
        field("For", select("duration", DURATIONS)),
        field(
          "At most this many times",
          h("input", { name: "count", type: "number", min: 1, value: 20, required: true }),
        ),
      ),
      field("Where", select("host", hosts)),
      reasonField("Reason (optional)"),
    ],
    async submit({ count, ...terms }) {
      done(
        await post("grants", {
          agent: hold.agent,
          rule: hold.rule,
          hold: hold.id,
          count: Number(count),
          ...terms,
        }),
      );
    },
  });
}

function content(grant) {
  const active = grant.state === "active";
  return [
    h(
      "div",
      null,
      h(
        "p",
        null,
        h("strong", null, grant.agent),
        " · rule ",
        h("strong", null, grant.rule),
        grant.host && ` · ${grant.host}`,
      ),
      h(
        "p.quiet",
        null,
        `By ${grant.person}`,
        grant.reason && `: ${grant.reason}`,
        grant.hold && [" · ", h("a", { href: holdPath(grant.hold) }, "its hold")],
      ),
      h(
        "p.cut.quiet",
        { "data-ended": !active },
        `${grant.used} of ${grant.count} used · ends `,
        when(grant.expires_at),
      ),
      h("p.line", null, badge(grant.state), badge(grant.kind, "plain")),
    ),
    may("kill") && h("button", { disabled: !active, onclick: () => askToRevoke(grant) }, "Revoke"),
  ];
}

function askToRevoke(grant) {
  ask("Revoke this grant", {
    verb: "Revoke",
    tone: "danger",
    fields: [
      h("p", null, `Requests by ${grant.agent} under the rule ${grant.rule} will be held again.`),
      reasonField("Reason (optional)"),
    ],
    submit: (values) => post(`grants/${grant.id}/revoke`, values),
  });
}
