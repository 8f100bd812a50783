// What the user types and asks: the question box, the forms in entries, and the requests on their way.

// Requests that bill, from when they are sent until the kernel has them, which is as long as a cell runs.
// All views of a widget share it, and it fires "change" with the turn that a request came from.
class Outbox extends EventTarget {
  waiting = new Map();

  constructor(model) {
    super();
    this.model = model;
    model.on("msg:custom", ({ received }) => {
      const request = this.waiting.get(received);
      if (this.waiting.delete(received)) this.announce(request);
    });
  }

  // Whether this question, or anything from this turn's buttons, is waiting already.
  holds({ turn, value }) {
    const isSame = (other) => turn !== undefined || JSON.stringify(other.value) === JSON.stringify(value);
    return [...this.waiting.values()].some((other) => other.turn === turn && isSame(other));
  }

  send(request, label) {
    if (this.holds(request)) return;
    const id = Math.random().toString(36).slice(2); // the reply goes to every browser tab
    this.waiting.set(id, { ...request, label });
    this.model.send({ ...request, id });
    this.announce(request);
  }

  announce({ turn }) {
    this.dispatchEvent(new CustomEvent("change", { detail: turn }));
  }
}

function waitingNode({ label }) {
  const node = make("div", "kal-waiting");
  node.append(Object.assign(make("div", "kal-sent", label), { dir: "auto" }), make("div", "kal-rest", "Waiting for the kernel…"));
  return node;
}

const turnOf = (node) => node.closest("[data-turn]")?.dataset.turn;
const submitButton = (form) => form.querySelector('button:not([type="button"])');

function submitOnEnter(event) {
  const { target, key, shiftKey, isComposing, keyCode, repeat } = event;
  if (key !== "Enter" || isComposing || !target.matches("form :is(input, textarea)")) return;
  if (shiftKey && target.matches("textarea")) return;
  event.preventDefault();
  // Safari ends an input method's word before the Enter that confirms it, and marks that Enter only with 229.
  if (!repeat && keyCode !== 229) submitButton(target.form).click();
}

// The box is as tall as a hidden copy of its text, which the style sheet draws from this property.
// An attribute would not do: WebKit does not redraw `attr()` when it changes.
function fitBox(box) {
  box.parentElement.style.setProperty("--kal-draft", `"${CSS.escape(box.value)}"`);
}

// What is typed into the entries' forms, kept here because a paint may replace their inputs.
class FormDrafts {
  texts = new Map();

  constructor(log) {
    this.log = log;
    log.addEventListener("input", ({ target }) => target.form && this.texts.set(this.nameOf(target), target.value));
  }

  nameOf(input) {
    return `${turnOf(input)} ${input.form.dataset.act} ${input.name}`;
  }

  // Call before a paint. Returns what to call after it, with the entries that it painted.
  save() {
    const active = document.activeElement;
    const name = this.log.contains(active) && active.matches("form input") && this.nameOf(active);
    const caret = name && [active.selectionStart, active.selectionEnd];
    return (entries) => {
      for (const input of entries.flatMap((entry) => [...entry.querySelectorAll(".kal-form input")])) {
        const text = this.texts.get(this.nameOf(input));
        if (text !== undefined && text !== input.value) input.value = text;
        if (input === active || this.nameOf(input) !== name) continue;
        input.focus({ preventScroll: true });
        if (caret[0] !== null) input.setSelectionRange(...caret); // an email input has no selection
      }
    };
  }
}
