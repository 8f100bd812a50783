// The one popup that we have open on a display of the map. All that it shows is set as text.

const LONG_WORD = /\S{24}/; // an address, say, which must break where a name must not

function askedNode(tag, [, question, color]) {
  const node = make(tag, tag === "button" ? "kal-asked kal-choice" : "kal-asked", question);
  node.style.setProperty("--kal-tint", color);
  return node;
}

class Popups {
  constructor(side) {
    Object.assign(this, { side, map: side.map, open: null, selected: "null" });
    side.listen(this.map, "popupclose", ({ popup }) => {
      if (this.open?.popup !== popup) return;
      popup.getElement().remove(); // or it would fade out under the next one
      this.open = null;
      setTimeout(() => this.select()); // a click on another pin closes this popup first
    });
    side.onClose(() => this.close());
  }

  close() {
    if (this.open) this.map.closePopup(this.open.popup);
  }

  select() {
    const value = this.open?.mark ?? null;
    if (JSON.stringify(value) !== this.selected) this.side.send({ act: "select", value });
    this.selected = JSON.stringify(value);
  }

  // A click on a mark, which lists all that share its spot.
  show(clicked, focus) {
    const layer = isFaded(clicked) ? this.side.marks.find(detailsOf(clicked).title, clicked.getLatLng().lat) : clicked;
    const stack = this.side.marks.stackAt(layer);
    if (stack.length < 2) return this.showOne(layer, focus);
    const box = this.box(`${stack.length} here`);
    for (const other of stack) {
      box.appendChild(make("button", "kal-choice", detailsOf(other).title)).onclick = (event) => {
        event.stopPropagation(); // with its popup gone, Leaflet would take the click for one on the map
        this.showOne(other, event.detail === 0);
      };
    }
    this.openAt(layer.getLatLng(), box, { layer, focus });
  }

  showOne(layer, focus) {
    const mark = { title: detailsOf(layer).title, lat: layer.getLatLng().lat };
    this.openAt(layer.getLatLng(), this.content(detailsOf(layer), mark), { layer, mark, focus });
  }

  openAt(position, content, { layer, mark, focus }) {
    const { scale, camera } = this.side;
    camera.hold(); // ends a move under way, which the popup's own would leave half done
    const size = this.map.getSize();
    const lift = layer?.options.icon?.options.iconAnchor?.[1] ?? (layer ? 6 * scale : 0);
    const cameFrom = this.open?.popup.getElement().contains(document.activeElement) ? this.open.cameFrom : document.activeElement;
    const maxWidth = Math.min(280 * scale, size.x - 70 * scale);
    const popup = L.popup({
      className: "kal-balloon",
      offset: [0, 7 - lift],
      minWidth: Math.min(150 * scale, maxWidth),
      maxWidth,
      maxHeight: Math.max(Math.min(280 * scale, size.y - lift - 70 * scale), 60),
    });
    this.close();
    this.open = { popup, layer, mark, cameFrom };
    popup.setLatLng(position).setContent(content).openOn(this.map);
    this.select();
    this.side.refreshSoon(); // the popup takes the place of its mark's caption
    popup.getElement().addEventListener("keydown", (event) => {
      if (event.key !== "Escape") return;
      this.close();
      cameFrom.focus({ preventScroll: true });
    });
    if (focus) content.focus({ preventScroll: true });
  }

  // A pin that gains details is a new layer, and an open popup follows it or closes with it.
  recheck() {
    const { open } = this;
    if (!open?.layer || (this.map.hasLayer(open.layer) && this.side.marks.shows(open.layer))) return;
    open.layer = open.mark && this.side.marks.find(open.mark.title, open.mark.lat);
    if (open.layer) open.popup.setContent(this.content(detailsOf(open.layer), open.mark));
    else this.close();
  }

  box(title) {
    const box = make("div", "kal-popup");
    if (title) box.append(make("b", "", title));
    return Object.assign(box, { dir: "auto", tabIndex: -1, role: "dialog", ariaLabel: title ?? "This spot" });
  }

  content({ title, note, rows, more, asked }, mark) {
    const box = this.box(title);
    if (note) box.append(make("div", "kal-note", note));
    if (rows) box.appendChild(make("dl")).append(...Object.entries(rows).flatMap(([k, v]) => [make("dt", "", k), make("dd", "", v)]));
    for (const [turn, question, color] of asked ?? []) {
      if (question === title) continue;
      const isListed = this.side.root?.querySelector(`[data-turn="${turn}"] > .kal-row`);
      const node = box.appendChild(askedNode(isListed ? "button" : "div", [turn, question, color]));
      if (isListed) node.onclick = (event) => (event.stopPropagation(), this.side.tell("kal-pick", turn));
    }
    for (const part of box.querySelectorAll("b, div, button, dt, dd")) part.classList.toggle("kal-breakable", LONG_WORD.test(part.textContent));
    if (more) {
      const button = box.appendChild(make("button", "kal-chip", "More about this place"));
      button.append(make("small", "", " (billed once)"));
      button.onclick = () => this.side.send({ act: "more", value: mark });
    }
    return box;
  }
}
