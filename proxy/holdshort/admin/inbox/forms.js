// Forms, and dialogs that hold one.

import { fill, h } from "./dom.js";

export const LONGEST_REASON = 2000;

export function field(label, control, hint) {
  return h("label.field", null, h("span", null, label), control, hint && h("small", null, hint));
}

export function reasonField(label, { required = false, hint } = {}) {
  const attributes = { name: "reason", required, maxlength: LONGEST_REASON, autocomplete: "off" };
  return field(label, h("input", attributes), hint);
}

/** `options` are pairs of a value and its label. */
export function select(name, options) {
  const choices = options.map(([value, label]) => new Option(label, value));
  return h("select", { name }, choices);
}

/** `submit` gets the fields that were filled in. What it throws is shown, and nothing typed is lost. */
export function form({ fields, buttons, submit, problem }) {
  const alert = h("p.problem", { role: "alert" }, problem);
  let busy = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (busy) return;
    busy = true;
    const values = [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]);
    try {
      await submit(Object.fromEntries(values.filter(([, value]) => value)));
      fill(alert);
    } catch (error) {
      fill(alert, error.message);
    }
    busy = false;
  }
  return h("form", { onsubmit }, fields, alert, h("div.buttons", null, buttons));
}

/** Asks in a dialog, which closes once `submit` has succeeded. */
export function ask(title, options) {
  const { fields, verb, tone = "primary", back = "Cancel", ctrlEnter = true, submit } = options;
  const cancel = h("button", { type: "button", onclick: () => opened.close() }, back);
  const opened = dialog(
    title,
    form({
      fields,
      buttons: [cancel, h(`button.${tone}`, null, verb)],
      submit: (values) => submit(values).then(() => opened.close()),
    }),
  );
  if (ctrlEnter) opened.addEventListener("keydown", sendOnCtrlEnter);
}

// Only from a field: a dialog that opens unasked has the focus elsewhere.
function sendOnCtrlEnter(event) {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
  if (!event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

export function inform(title, ...content) {
  const close = h("button", { autofocus: true, onclick: () => opened.close() }, "Close");
  const opened = dialog(title, content, h("div.buttons", null, close));
}

function dialog(title, ...content) {
  const attributes = { "aria-label": title, onclose: () => element.remove() };
  const element = h("dialog", attributes, h("h2", null, title), content);
  document.body.append(element);
  element.showModal();
  return element;
}
