// What is written over the marks: names, counts, the lit mark's ring and the spot to ask about.
// The kernel places the names. Until it has done so for a new view, those that would collide are left out.

const MOST_QUESTIONS = 4; // in a caption; the popup lists them all

const overlaps = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

class Names {
  constructor(side) {
    Object.assign(this, { side, map: side.map, lit: null, litTurn: null, spot: null });
    this.sheet = this.map.getPane("tooltipPane").appendChild(make("div", "kal-names"));
    this.sheet.ariaHidden = true;
    side.onClose(() => this.sheet.remove());
    side.listen(this.map, "zoomstart", () => (this.sheet.hidden = true));
    side.listen(this.map, "moveend", () => ((this.sheet.hidden = false), side.refreshSoon()));
    side.listen(side.companion, "change:names", () => side.refreshSoon());
  }

  draw() {
    const { table } = this;
    this.side.marks.shrink(table?.only === this.side.marks.only ? table.shrunk : []);
    const names = [...this.names(table)];
    const isNamed = names.some((name) => name.matches(".kal-lit"));
    this.sheet.replaceChildren(...this.counts(), ...names, ...this.questionRings(), ...this.pointers());
    this.caption(isNamed);
  }

  // From a mark's point to the middle of its head.
  liftOf(layer) {
    const pin = isPin(layer) && this.side.marks.pinOf(layer);
    return pin ? (pin.size[0] / 2 - pin.anchor[1]) * pin.scale : 0;
  }

  *questionRings() {
    if (this.litTurn === null) return;
    for (const layer of this.side.marks.all) {
      const asked = layer.kalListens && detailsOf(layer).asked?.find(([turn]) => turn === this.litTurn);
      if (!asked) continue;
      const ring = this.at(layer.getLatLng(), "kal-ring kal-found", "", [0, this.liftOf(layer)]);
      ring.style.setProperty("--kal-tint", asked[2]);
      yield ring;
    }
  }

  // Names the lit mark if there was no room for that, and in a batch says whose it is.
  caption(isNamed) {
    const { marks, popups, scale } = this.side;
    const layer = this.lit && marks.find(this.lit.title, this.lit.lat);
    const asked = (layer && !marks.only && detailsOf(layer).asked) || [];
    if (!layer || popups.open?.mark?.title === this.lit.title || (isNamed && !asked.length)) return;
    const caption = this.sheet.appendChild(this.at(layer.getLatLng(), "kal-caption", "", [0, 14]));
    const shown = asked.slice(0, MOST_QUESTIONS);
    caption.append(make("b", "", this.lit.title), ...shown.filter(([, question]) => question !== this.lit.title).map((one) => askedNode("div", one)));
    if (asked.length > shown.length) caption.append(make("div", "kal-note", `and ${asked.length - shown.length} more`));
    const [{ x, y }, size] = [this.map.latLngToContainerPoint(layer.getLatLng()), this.map.getSize()];
    const { offsetWidth: width, offsetHeight: height } = caption;
    const across = Math.max(Math.min(-width / 2, size.x - x - width - 4), 4 - x);
    const isLow = y + height + 18 * scale > size.y;
    caption.style.translate = `${across}px ${isLow ? (2 * this.liftOf(layer) - 28) * scale - height : 0}px`;
  }

  at(position, className, text, [right, down] = [0, 0]) {
    const { x, y } = this.map.latLngToLayerPoint(position);
    const node = make("span", className, text);
    Object.assign(node.style, { left: `${x + right * this.side.scale}px`, top: `${y + down * this.side.scale}px` });
    return node;
  }

  *counts() {
    const { marks } = this.side;
    for (const layers of marks.spots.values()) {
      const count = layers.length > 1 && !isFaded(layers[0]) && marks.stackAt(layers[0]).length;
      const pin = isPin(layers[0]) && marks.pinOf(layers[0]);
      if (count > 1) yield this.at(layers[0].getLatLng(), "kal-count", count, pin ? [-13, 1 - pin.anchor[1]] : [-9, -9]);
    }
  }

  get table() {
    const { marks, scale, companion } = this.side;
    const zoom = this.map.getZoom() - Math.log2(scale);
    // Names placed for a wider view have room in a closer one, so such a table is the better stand-in.
    const distance = (table) => Math.abs(table.zoom - zoom) * (table.zoom > zoom ? 3 : 1) + 100 * (table.only !== marks.only);
    return companion.get("names").reduce((best, other) => (best && distance(best) <= distance(other) ? best : other), null);
  }

  *names(table) {
    if (!table) return;
    const { marks, scale } = this.side;
    this.sheet.style.font = `700 ${table.size * scale}px/1.25 ${table.family}`;
    const [size, taken] = [this.map.getSize(), []];
    for (const [title, lat, lng, text, side, left, top, right] of table.rows) {
      const position = marks.find(title, lat, lng)?.getLatLng();
      if (!position) continue;
      const { x, y } = this.map.latLngToContainerPoint(position);
      const box = [x + left * scale, y + top * scale, x + right * scale, y + (top + table.size) * scale];
      if (box[0] < 0 || box[1] < 0 || box[2] > size.x || box[3] > size.y) continue;
      if (taken.some((other) => overlaps(other, [box[0] + 1, box[1], box[2] - 1, box[3]]))) continue;
      taken.push(box);
      const name = this.at(position, `kal-name kal-name-${side}`, text, [{ right: left, left: right }[side] ?? (left + right) / 2, top]);
      name.classList.toggle("kal-lit", title === this.lit?.title && lat === this.lit.lat);
      yield Object.assign(name, { dir: "auto" });
    }
  }

  *pointers() {
    const layer = this.lit && this.side.marks.find(this.lit.title, this.lit.lat);
    this.litPin?.classList.remove("kal-lit");
    this.litPin = layer && isPin(layer) ? layer.getElement() : null;
    this.litPin?.classList.add("kal-lit");
    if (layer && !this.litPin) yield this.at(layer.getLatLng(), "kal-ring kal-lit");
    if (this.spot) yield this.at(this.spot, "kal-spot", "?");
  }
}
