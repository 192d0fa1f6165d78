// Every hold, newest first, with filters. New ones come only when asked for, so nothing shifts.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { field, form, select } from "./forms.js";
import { Rows } from "./rows.js";

const PAGE = 50;
const STATES = [
  "pending",
  "approved",
  "sending",
  "sent",
  "answered",
  "closed",
  "rejected",
  "expired",
  "withdrawn",
  "revoked",
  "superseded",
  "unknown",
];

export function historyView(signal) {
  const rows = new Rows(signal);
  const end = h("div.empty");
  let newest;

  async function load(filters, cursor) {
    const asked = (newest = get("holds", { ...filters, cursor, limit: PAGE }));
    const page = await asked;
    if (asked !== newest) return;
    if (!cursor) rows.remove(() => true);
    page.holds.forEach((hold) => rows.put(hold));
    const onclick = () => load(filters, page.next).catch(failed);
    fill(
      end,
      page.next && h("button", { onclick }, "Show older"),
      !rows.holds.length && h("strong", null, "No hold matches"),
    );
  }

  function failed(error) {
    fill(end, h("p.problem", { role: "alert" }, error.message));
  }

  const choices = (values) => [["", "Any"], ...values.map((value) => [value, value])];
  const filters = form({
    fields: [
      field("State", select("state", choices(STATES))),
      field("Tier", select("tier", choices(["1", "2"]))),
      field("Agent", h("input", { name: "agent", autocapitalize: "none" })),
      field("Host", h("input", { name: "host", autocapitalize: "none" })),
    ],
    buttons: h("button.small", null, "Search"),
    submit: load,
  });
  filters.classList.add("filters");
  load({}).catch(failed);
  return [h("h2.offscreen", null, "History"), h("div.scroll", null, filters, rows.element, end)];
}
