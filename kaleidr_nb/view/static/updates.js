// Reads the entries out of the panel's state, and notices when a message that changed them was lost.
// Jupyter's server drops messages under a flood, and so does a connection that comes and goes.

const ASK_AGAIN_MS = 5000; // a redraw is large, so asking at each gap would feed the flood

const elementOf = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;

class Updates {
  isBehind = false;
  askedAt = -Infinity;

  constructor(model) {
    this.model = model;
    let [last] = model.get("touched");
    model.on("change:touched", () => {
      const [serial, , isWhole] = model.get("touched");
      if (isWhole) [this.isBehind, this.askedAt] = [false, -Infinity];
      else if (serial !== last + 1) this.askForAll();
      last = serial;
    });
  }

  askForAll() {
    this.isBehind = true;
    if (performance.now() - this.askedAt < ASK_AGAIN_MS) return;
    this.askedAt = performance.now();
    this.model.send({ act: "redraw" });
  }

  slice(position, index) {
    return this.model.get(`html_${position}_${index}`);
  }

  // One answer of the batch at this position.
  answerAt(position, index) {
    return elementOf(this.slice(position, index + 1) ?? "<div></div>");
  }

  // The entry's element, or null while it cannot be trusted. A finished entry is one slice, and so always whole.
  entryAt(position) {
    const slice = (index) => this.slice(position, index);
    let html = slice(0);
    if (!html && !this.isBehind) this.askForAll();
    if (!html?.endsWith("</article>")) {
      if (this.isBehind) return null;
      for (let index = 1; slice(index); index++) html += slice(index);
    }
    return elementOf(html);
  }
}
