// The dialogs that stop a request: rejecting it, perhaps with a fix, and taking an approval back.

import { post } from "./api.js";
import { h, hasUnseen } from "./dom.js";
import { ask, field, reasonField } from "./forms.js";
import { headline } from "./words.js";

const LONGEST_SUGGESTION = 16_000;

export function askToReject(hold, changed) {
  const original = editableBody(hold.request);
  const suggestion = h("textarea", {
    name: "suggest",
    rows: 7,
    maxlength: LONGEST_SUGGESTION,
    spellcheck: "false",
  });
  suggestion.value = original;
  const untouched = suggestion.value;
  const fix = h(
    "details",
    null,
    h("summary", null, "Suggest a fix"),
    field(
      "Corrected body",
      suggestion,
      "If the agent sends this body instead, it passes once with no second prompt.",
    ),
  );
  ask("Reject", {
    verb: "Reject",
    tone: "danger",
    fields: [
      h("blockquote", null, headline(hold)),
      reasonField("Reason", { required: true, hint: "The agent is told this." }),
      hold.kind === "request" && fix,
    ],
    async submit({ reason }) {
      // The body as it came is no fix: suggesting it would let the rejected request through.
      const edited = fix.open && suggestion.value.trim() && suggestion.value !== untouched;
      await post(`holds/${hold.id}/reject`, { reason, suggest: edited ? suggestion.value : null });
      changed();
    },
  });
}

// A text box can neither mark hidden characters nor hold the rest of a body that was cut.
function editableBody(request) {
  const whole = request && !request.body_truncated && !request.body_binary;
  return whole && request.body.length <= LONGEST_SUGGESTION && !hasUnseen(request.body)
    ? request.body
    : "";
}

export function askToTakeBack(hold, changed) {
  ask("Take the approval back", {
    verb: "Take back",
    tone: "danger",
    fields: [h("blockquote", null, headline(hold)), reasonField("Reason (optional)")],
    submit: (values) => post(`holds/${hold.id}/revoke`, values).then(changed),
  });
}
