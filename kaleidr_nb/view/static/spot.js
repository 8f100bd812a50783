// The spot on the map that the next typed question is about, as a chip above the box.

class Spot {
  position = null;

  // `side()` gives the map beside the panel, and `onChange` is called when the spot comes or goes.
  constructor(panel, box, side, onChange) {
    Object.assign(this, { chip: panel.querySelector(".kal-near"), side, onChange });
    panel.addEventListener("kal-spot", ({ detail }) => {
      this.set(detail);
      box.focus();
    });
    this.chip.querySelector("button").onclick = () => {
      this.set(null);
      box.focus({ preventScroll: true });
    };
    box.addEventListener("keydown", ({ key, isComposing }) => key === "Escape" && !isComposing && this.set(null));
  }

  set(position) {
    this.position = position;
    this.chip.hidden = !position;
    if (!position) this.side()?.clearSpot();
    this.onChange();
  }

  requestFor(text) {
    return this.position ? { act: "ask-near", value: { text, ...this.position } } : { act: "ask", value: text };
  }
}
