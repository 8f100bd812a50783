// A batch's list of questions: searching it, and picking one to see alone on the map with its answer.

// Whatever its case and accents.
const searchable = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

class BatchList {
  picked = null;
  status = null;

  // `answerAt(index)` gives a row's answer as an element, and `side()` the map beside the panel.
  constructor(element, answerAt, side) {
    const $ = (selector) => element.querySelector(selector);
    Object.assign(this, { element, answerAt, side, tools: $("header"), search: $("input"), back: $(".kal-all"), tally: $(".kal-tally") });
    this.rows = [...$("ol").children];
    this.total = this.tally.textContent;
    this.tally.role = "status";
    this.tabTo(this.rows[0]);
    this.search.oninput = () => this.filter();
    element.addEventListener("click", (event) => this.click(event.target));
    element.addEventListener("keydown", (event) => this.press(event));
    for (const name of ["pointerover", "focusin"]) element.addEventListener(name, ({ target }) => this.point(this.rowOf(target)));
    for (const name of ["pointerleave", "focusout"]) element.addEventListener(name, () => this.point(null));
  }

  rowOf(target) {
    return target.closest(".kal-row")?.parentElement;
  }

  get shown() {
    return this.rows.filter((row) => !row.hidden);
  }

  // The list is one stop for Tab, and the arrows move within it.
  tabTo(row) {
    if (this.stop) this.stop.tabIndex = -1;
    this.stop = row?.firstElementChild;
    if (this.stop) this.stop.tabIndex = 0;
  }

  focus(row) {
    if (!row) return;
    this.tabTo(row);
    this.stop.focus({ preventScroll: true });
    this.reveal(this.stop);
  }

  // Scrolls the transcript alone, where `scrollIntoView` would move the notebook too.
  reveal(node) {
    const log = this.element.parentElement;
    const [box, frame] = [node.getBoundingClientRect(), log.getBoundingClientRect()];
    log.scrollTop += Math.min(Math.max(box.bottom - frame.bottom, 0), box.top - frame.top - this.tools.offsetHeight);
  }

  point(row) {
    this.side()?.lightQuestion(row && !this.picked ? row.dataset.turn : null);
  }

  click(target) {
    const [row, chip] = [this.rowOf(target), target.closest("button[data-status]")];
    if (row) {
      this.focus(row);
      this.pick(row === this.picked ? null : row);
    } else if (target === this.back) this.showAll();
    else if (chip) {
      this.status = chip.dataset.status === this.status ? null : chip.dataset.status;
      this.filter();
    }
  }

  press(event) {
    const { key, target, isComposing } = event;
    const [row, isInSearch] = [this.rowOf(target), target === this.search];
    if (isComposing) return;
    if (key === "Escape" && this.picked) this.showAll();
    else if (isInSearch && key === "ArrowDown") this.focus(this.shown[0]);
    else if (isInSearch && key === "Enter") this.shown[0]?.firstElementChild.click();
    else if (row && /^(ArrowUp|ArrowDown|Home|End)$/.test(key)) this.step(row, key);
    else return;
    event.preventDefault();
  }

  // While a question is picked the pick moves along, so that the answers can be read one after another.
  step(from, key) {
    const { shown } = this;
    const at = shown.indexOf(from);
    const row = shown[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: shown.length - 1 }[key]];
    if (!row) return key === "ArrowUp" && this.search.focus({ preventScroll: true });
    this.focus(row);
    if (this.picked) this.pick(row);
  }

  filter() {
    this.texts ??= this.rows.map((row) => searchable(`${row.querySelector("bdi").textContent}\n${row.dataset.places ?? ""}`));
    const words = searchable(this.search.value).split(/\s+/);
    this.rows.forEach((row, index) => {
      const hasStatus = !this.status || row.dataset.status === this.status;
      row.hidden = !hasStatus || !words.every((word) => this.texts[index].includes(word));
    });
    for (const chip of this.tools.querySelectorAll("[data-status]")) chip.ariaPressed = chip.dataset.status === this.status;
    const [{ shown }, count] = [this, (rows) => rows.length.toLocaleString("en")];
    this.tally.textContent = shown.length < this.rows.length ? `${count(shown)} of ${count(this.rows)} questions` : this.total;
    if (this.picked?.hidden) this.pick(null);
    this.tabTo(this.picked ?? shown[0]);
    if (shown.length) this.reveal(this.picked ?? shown[0]);
  }

  // For a question that was chosen on the map, which the search may have hidden.
  pickTurn(turn) {
    const row = this.rows.find((row) => row.dataset.turn === turn);
    if (!row) return;
    if (row.hidden) {
      [this.search.value, this.status] = ["", null];
      this.filter();
    }
    this.focus(row);
    this.pick(row);
  }

  showAll() {
    const row = this.picked;
    this.pick(null);
    this.focus(row);
  }

  pick(row) {
    this.open(row);
    this.point(null);
    this.side()?.isolate(row?.dataset.turn ?? null);
    if (row) this.reveal(row);
  }

  // The map also leaves a question by itself, as when the next answer comes.
  followMap(turn) {
    if (this.picked && this.picked.dataset.turn !== turn) this.open(null);
  }

  open(row) {
    this.picked?.lastElementChild.remove();
    this.picked?.firstElementChild.setAttribute("aria-expanded", false);
    this.picked = row;
    this.back.hidden = !row;
    row?.firstElementChild.setAttribute("aria-expanded", true);
    row?.append(this.answer());
  }

  answer() {
    return this.answerAt(this.rows.indexOf(this.picked));
  }
}
