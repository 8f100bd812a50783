// Pointing at or focusing a place's name lights its pin, and a pin lights its name and the questions that found it.

class Pointing {
  mark = null;
  lit = [];

  constructor(panel, log, side) {
    this.log = log;
    const light = (mark) => side()?.light(mark?.title ?? null, mark?.lat ?? null);
    for (const [name, isOn] of Object.entries({ pointerover: true, focusin: true, pointerout: false, focusout: false })) {
      log.addEventListener(name, ({ target }) => {
        const link = target.closest(".kal-place");
        if (link) light(isOn ? this.markOf(link) : null);
      });
    }
    log.addEventListener("pointerleave", () => light(null)); // a paint may have taken the link from under the pointer
    panel.addEventListener("kal-point", ({ detail }) => {
      this.mark = detail;
      light(detail);
      this.show();
    });
  }

  markOf({ dataset }) {
    return { title: dataset.title, lat: parseFloat(dataset.at) };
  }

  // Call after a paint too, which may have replaced what was lit.
  show() {
    const { mark, log } = this;
    for (const node of this.lit.splice(0)) node.classList.remove("kal-lit");
    if (!mark) return;
    const links = log.querySelectorAll(`.kal-place[data-title="${CSS.escape(mark.title)}"]`);
    const rows = mark.turns.map((turn) => log.querySelector(`[data-turn="${turn}"] > .kal-row`));
    this.lit = [...[...links].filter((link) => this.markOf(link).lat === mark.lat), ...rows.filter(Boolean)];
    for (const node of this.lit) node.classList.add("kal-lit");
  }
}
